// Decides, step by step, what the harness of one region does.
//
// A replay of one piece goes through these steps, of which the middle ones are
// repeated for each version:
//
//   List, Save, version 0, KeepResult,
//   Restore, the version, Compare,
//   RestoreResult
//
// So the program goes on from what version 0 left, whatever the others did. A
// version takes turns with the program's real state only after a replay.

#ifndef LOOPSMITH_ASSIST_RUNTIME_REGIONRUNNER_H
#define LOOPSMITH_ASSIST_RUNTIME_REGIONRUNNER_H

#include "assist/runtime/Channel.h"
#include "assist/runtime/SavedState.h"

namespace loopsmith::race {

/// What the regions of a process share. One thread uses it at a time.
struct Process {
  Channel &Link;
  SavedState State = {};
  /// A version is being timed, so the regions that it calls are left alone.
  bool IsMeasuring = false;
  /// What reading the clock adds to a time.
  double ClockCost = 0;
};

class RegionRunner {
public:
  RegionRunner(Process &Shared, unsigned Number)
      : Shared(Shared), Number(Number) {}

  /// Both return the harness's next Action. \p Whole are the limits of the
  /// outer loop. With \p IsAmongOthers, other threads are at work meanwhile.
  long enter(std::pair<int64_t, int64_t> Whole, int TeamSize,
             bool IsAmongOthers);
  long resume() { return (this->*Next)(); }
  void addValue(int64_t Value) { log(Record::Value, 0, Value); }
  void tally(bool IsInside);

  /// The limits of the current piece.
  int64_t First = 0, Last = 0;
  std::atomic<bool> IsConcurrent = false;

private:
  using Continuation = long (RegionRunner::*)();

  const RegionPlan &plan() const { return Shared.Link.Current.Regions[Number]; }
  void log(Record::Type Is, unsigned Of, int64_t Figure = 0, double One = 0,
           double Other = 0);
  double readClock() const;
  long run(unsigned Chosen, double Limit, Continuation Then);
  double stopClock();
  long pass(SavedState::Pass Wanted, Continuation Then);
  const SavedState::Findings &endPass();
  long done();

  long survey();
  long runSurveyed();
  long afterSurveyed();
  long afterPaceList();
  long afterPaceDigest();

  long startPiece();
  double progress() const;
  long endPiece();
  bool cutSlice();
  void fitSlices(double Taken);
  long afterTrialSlice();
  bool isActive(unsigned Of) const;
  void startRound();
  bool nextInRound();
  long takeTurn();
  long afterTurn();

  bool isCheckDue(double Now) const;
  long startReplay();
  long giveUpReplay(Record::Type Cause, int64_t Figure = 0);
  long afterList();
  long afterSave();
  long afterReference();
  long afterKeepResult();
  long replayNext();
  long afterRestore();
  long afterVersion();
  long afterCompare();
  long judgeControl(bool Differs);
  long endReplay();
  long afterReplay();

  Process &Shared;
  const unsigned Number;
  Continuation Next = nullptr;
  int Threads = 1;
  bool PausesOthers = false;
  /// The version that runs, or ran last, and when it started.
  unsigned Version = 0;
  double Started = 0;

  uint64_t Instances = 0;
  double Seconds = 0, Squares = 0, LastSeconds = 0, LastTally = 0;
  double PaceStart = 0, PaceSeconds = 0;

  /// In iterations of the outer loop.
  int64_t WholeFirst = 0, WholeLast = 0, Trips = 0, TripsDone = 0, Length = 1;
  bool HasSliceLength = false;

  /// The round under way, and how far it has come.
  int64_t Round = 0;
  unsigned Order[MostVersions] = {}, Contestants = 0, Place = 0;
  unsigned PiecesRun = 0, PiecesTimed = 0;
  double TurnSeconds = 0, ZeroSeconds = 0;
  /// A bit for each version that this process has found wrong, and for each
  /// that it has found to round otherwise.
  uint64_t Barred = 0, Rounded = 0;

  uint64_t Pieces = 0, NextCheck = 0, ToSkip = 0;
  unsigned Checks = 0, Failures = 0, RoundsLeft = 0;
  double FirstEntry = 0, ReplayStart = 0, ReplaySeconds = 0;
  double ReferenceSeconds = 0, VersionSeconds = 0;
  /// Version 0 has repeated its own results once; and is to do so next.
  bool HasRepeated = false, NeedsControl = false;
  /// A difference that counts once version 0 has shown that the state is sound.
  std::optional<Record> Accusation;
};

} // namespace loopsmith::race

#endif

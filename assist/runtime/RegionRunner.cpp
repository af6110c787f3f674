#include "assist/runtime/RegionRunner.h"

#include "assist/runtime/Frame.h"
#include "assist/runtime/Threads.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <unistd.h>

namespace loopsmith::race {

/// Checks may take this share of the time. After so many in a row have failed,
/// the versions take turns unchecked.
constexpr double MostForChecks = 0.25;
constexpr unsigned FailuresToWaitFor = 3;

/// The last step of SplitMix64.
static uint64_t scramble(uint64_t Value) {
  Value = (Value ^ Value >> 30) * 0xbf58476d1ce4e5b9;
  Value = (Value ^ Value >> 27) * 0x94d049bb133111eb;
  return Value ^ Value >> 31;
}

static double limitFor(double Usual) {
  return HangFactor * Usual + HangSlackSeconds;
}

void RegionRunner::log(Record::Type Is, unsigned Of, int64_t Figure, double One,
                       double Other) {
  Shared.Link.add(
      {Is, uint16_t(Number), uint16_t(Of), IsConcurrent, Figure, One, Other});
}

double RegionRunner::readClock() const {
  if (!plan().UsesCpuClock)
    return now();
  timespec Time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Time);
  return Time.tv_sec + Time.tv_nsec / 1e9;
}

long RegionRunner::run(unsigned Chosen, double Limit, Continuation Then) {
  Status &Shown = *Shared.Link.Shown;
  Shown = {Shown.Serial + 1, uint16_t(Number), uint16_t(Chosen), false, Limit};
  Shared.IsMeasuring = true;
  Next = Then;
  Version = Chosen;
  Started = readClock();
  return Chosen;
}

double RegionRunner::stopClock() {
  constexpr double Shortest = 1e-9;
  double Taken = readClock() - Started;
  ++Shared.Link.Shown->Serial;
  Shared.IsMeasuring = false;
  return std::max({Taken - Shared.ClockCost, Taken / 2, Shortest});
}

long RegionRunner::pass(SavedState::Pass Wanted, Continuation Then) {
  Shared.Link.Shown->Region = Number;
  Shared.Link.Shown->IsInState = true;
  Shared.State.begin(Wanted, Shared.Link.Current, Threads);
  Next = Then;
  return ShowState;
}

const SavedState::Findings &RegionRunner::endPass() {
  Shared.Link.Shown->IsInState = false;
  return Shared.State.findings();
}

long RegionRunner::done() { return Done; }

long RegionRunner::enter(std::pair<int64_t, int64_t> Whole, int TeamSize,
                         bool IsAmongOthers) {
  std::tie(First, Last) = std::tie(WholeFirst, WholeLast) = Whole;
  Threads = TeamSize;
  PausesOthers = IsAmongOthers || IsConcurrent || plan().IsConcurrent;
  Next = &RegionRunner::done;
  if (Shared.IsMeasuring)
    return 0;
  if (plan().Mode == RegionPlan::Survey)
    return survey();
  int64_t Step = plan().Step;
  ++Instances;
  TripsDone = 0;
  Trips = Step && (Step > 0 ? First <= Last : First >= Last)
              ? (Last - First) / Step + 1
              : 0;
  return startPiece();
}

// The survey.

void RegionRunner::tally(bool IsInside) {
  if (Instances || IsInside)
    log(Record::Tally, IsInside, Instances, Seconds, Squares);
}

/// Logs the values of the first 256 instances, of about half of the next 256, a
/// third of the next, and so on.
long RegionRunner::survey() {
  constexpr uint64_t AllLogged = 256;
  uint64_t Weight = 1 + Instances / AllLogged;
  if (plan().PaceTo || scramble(Instances) % Weight)
    return runSurveyed();
  log(Record::Values, 0, Weight);
  Next = &RegionRunner::runSurveyed;
  return ShowValues;
}

/// The run may be stopped inside an instance that takes so long.
static bool mayBeLong(uint64_t Instances, double LastSeconds) {
  return Instances < 4 || LastSeconds > 0.005;
}

long RegionRunner::runSurveyed() {
  if (mayBeLong(Instances, LastSeconds)) {
    tally(/*IsInside=*/true);
    Shared.Link.flush();
  }
  Next = &RegionRunner::afterSurveyed;
  Started = now();
  if (Instances == plan().PaceFrom)
    PaceStart = Started;
  return 0;
}

long RegionRunner::afterSurveyed() {
  constexpr double TallySeconds = 0.02;
  double Now = now();
  bool WasAnnounced = mayBeLong(Instances++, LastSeconds);
  LastSeconds = std::max(Now - Started - Shared.ClockCost, 0.0);
  Seconds += LastSeconds;
  Squares += LastSeconds * LastSeconds;
  if (WasAnnounced || Now - LastTally > TallySeconds) {
    LastTally = Now;
    tally(/*IsInside=*/false);
    Shared.Link.flush();
    Shared.Link.poll(Now);
  }
  if (Instances != plan().PaceTo)
    return Done;
  PaceSeconds = Now - PaceStart;
  return pass(SavedState::List, &RegionRunner::afterPaceList);
}

long RegionRunner::afterPaceList() {
  if (endPass().IsIncomplete) {
    log(Record::Unknown, 0);
    Shared.Link.flush();
    return Done;
  }
  Shared.State.layOut();
  return pass(SavedState::Digest, &RegionRunner::afterPaceDigest);
}

long RegionRunner::afterPaceDigest() {
  log(Record::Pace, 0, endPass().Digest, PaceSeconds);
  Shared.Link.flush();
  return Done;
}

// Pieces and rounds.

/// Returns whether the piece is fit to be timed. One that is shorter than the
/// others is, if it may be the only one to replay.
bool RegionRunner::cutSlice() {
  if (!Trips)
    return !plan().Step;
  bool IsIdle = plan().Mode == RegionPlan::Idle;
  int64_t Own =
      IsIdle ? Trips - TripsDone : std::min(Length, Trips - TripsDone);
  First = WholeFirst + TripsDone * plan().Step;
  TripsDone += Own;
  Last = TripsDone == Trips ? WholeLast : First + (Own - 1) * plan().Step;
  return Own == Length || Own == Trips ||
         (plan().Mode == RegionPlan::Replay && !Checks);
}

/// Unrolled and tiled loops show their gain only on whole groups of iterations.
void RegionRunner::fitSlices(double Taken) {
  constexpr double MostGrowth = 8, Group = 8, LargeGroup = 32, Leeway = 6;
  double Growth = plan().SliceSeconds / Taken;
  HasSliceLength = Growth < 2 || Length >= Trips;
  if (Growth > 0.5 && Growth < 2 && Length >= Group)
    return;
  double Wanted = Length * std::min(Growth, MostGrowth);
  double Unit = Wanted >= 2 * LargeGroup   ? LargeGroup
                : Wanted * Leeway >= Group ? Group
                                           : 1;
  Length = std::min<double>(std::ceil(Wanted / Unit) * Unit, Trips);
  HasSliceLength |= Length >= Trips - TripsDone && TripsDone < Trips;
}

long RegionRunner::afterTrialSlice() {
  fitSlices(stopClock());
  return endPiece();
}

long RegionRunner::startPiece() {
  double Now = now();
  if (!Pieces++)
    FirstEntry = Now;
  Shared.Link.poll(Now);
  Next = &RegionRunner::endPiece;
  if (!cutSlice() || plan().Mode == RegionPlan::Idle)
    return 0;
  if (Trips && !HasSliceLength)
    return run(0, 0, &RegionRunner::afterTrialSlice);
  if (plan().Mode == RegionPlan::Alternate)
    return isCheckDue(Now) ? startReplay() : takeTurn();
  if (!ToSkip)
    return startReplay();
  --ToSkip;
  return 0;
}

double RegionRunner::progress() const {
  return Instances - (Trips ? double(Trips - TripsDone) / Trips : 0);
}

long RegionRunner::endPiece() {
  return TripsDone < Trips ? startPiece() : long(Done);
}

bool RegionRunner::isActive(unsigned Of) const {
  return (plan().Active & ~Barred) >> Of & 1;
}

void RegionRunner::startRound() {
  ++Round;
  Contestants = Place = 0;
  for (unsigned Each = 0; Each < MostVersions; ++Each)
    if (isActive(Each))
      Order[Contestants++] = Each;
  uint64_t Key = scramble(Shared.Link.Current.Seed + Round) + Number;
  std::sort(Order, Order + Contestants, [&](unsigned A, unsigned B) {
    return scramble(Key * MostVersions + A) < scramble(Key * MostVersions + B);
  });
}

/// Passes over the versions that have dropped out. False at the round's end.
bool RegionRunner::nextInRound() {
  while (Place < Contestants && !isActive(Order[Place]))
    ++Place;
  return Place < Contestants;
}

long RegionRunner::takeTurn() {
  if (!PiecesRun && !nextInRound())
    startRound();
  return run(Order[Place],
             limitFor(std::max(plan().UsualSeconds, ZeroSeconds) * HangFactor),
             &RegionRunner::afterTurn);
}

long RegionRunner::afterTurn() {
  // A short piece that takes this much longer than usual has lost its CPU.
  constexpr double Disturbed = 30, TimeSlice = 300e-6;
  constexpr unsigned ManyPieces = 4;
  double Taken = stopClock();
  unsigned Wanted = plan().PiecesPerTurn;
  if (Version == 0)
    ZeroSeconds = std::max(ZeroSeconds, Taken);
  if (Wanted < ManyPieces || plan().UsesCpuClock ||
      Taken < std::max(Disturbed * plan().UsualSeconds, TimeSlice) ||
      PiecesRun - PiecesTimed >= Wanted / ManyPieces) {
    TurnSeconds += Taken;
    ++PiecesTimed;
  }
  if (++PiecesRun >= Wanted) {
    log(Record::Turn, Version, Round, TurnSeconds / PiecesTimed * PiecesRun,
        progress());
    TurnSeconds = PiecesRun = PiecesTimed = 0;
    ++Place;
  }
  return endPiece();
}

// Replays.

/// The first instances often start from zeros, so checks go on throughout the
/// run, ever further apart. They come between rounds, whose order they replace.
bool RegionRunner::isCheckDue(double Now) const {
  if (!plan().HasState)
    return false;
  if (!Checks && Failures < FailuresToWaitFor)
    return true;
  return Place >= Contestants && Pieces >= NextCheck &&
         ReplaySeconds < MostForChecks * (Now - FirstEntry);
}

long RegionRunner::startReplay() {
  ReplayStart = now();
  NextCheck = Pieces + Pieces / 4 + 1;
  return pass(SavedState::List, &RegionRunner::afterList);
}

/// Before version 0 has run.
long RegionRunner::giveUpReplay(Record::Type Cause, int64_t Figure) {
  ++Failures;
  log(Cause, 0, Figure);
  Next = &RegionRunner::endPiece;
  return 0;
}

long RegionRunner::afterList() {
  if (endPass().IsIncomplete)
    return giveUpReplay(Record::Unknown);
  Shared.State.layOut();
  if (!Shared.State.reserve(Shared.Link.Current.MostStateBytes))
    return giveUpReplay(Record::TooLarge, 2 * Shared.State.size());
  if (PausesOthers)
    pauseOtherThreads();
  return pass(SavedState::Save, &RegionRunner::afterSave);
}

long RegionRunner::afterSave() {
  endPass();
  Shared.State.watchMargins();
  return run(0, PausesOthers ? limitFor(HangFactor * plan().UsualSeconds) : 0,
             &RegionRunner::afterReference);
}

/// This run warms the caches and touches new pages, so it is no round's.
long RegionRunner::afterReference() {
  ReferenceSeconds = stopClock();
  Shared.State.findChangedMargin(/*IsVersionZero=*/true);
  return pass(SavedState::KeepResult, &RegionRunner::afterKeepResult);
}

long RegionRunner::afterKeepResult() {
  // The region has moved or resized an array, which cannot be undone.
  if (endPass().IsIncomplete) {
    ++Failures;
    log(Record::Unknown, 0);
    return afterReplay();
  }
  RoundsLeft = plan().Mode == RegionPlan::Replay ? plan().RoundsPerReplay : 1;
  NeedsControl = !HasRepeated;
  Place = Contestants;
  return replayNext();
}

long RegionRunner::replayNext() {
  Shared.Link.poll(now());
  if (!NeedsControl && !nextInRound()) {
    if (!RoundsLeft || plan().Mode == RegionPlan::Idle)
      return endReplay();
    --RoundsLeft;
    startRound();
  }
  return pass(SavedState::Restore, &RegionRunner::afterRestore);
}

long RegionRunner::afterRestore() {
  endPass();
  Shared.Link.flush();
  Shared.State.watchMargins();
  return run(NeedsControl ? 0 : Order[Place++], limitFor(ReferenceSeconds),
             &RegionRunner::afterVersion);
}

long RegionRunner::afterVersion() {
  VersionSeconds = stopClock();
  if (auto Part = Shared.State.findChangedMargin(Version == 0)) {
    Shared.Link.add({Record::WritesOutside, uint16_t(Number), uint16_t(Version),
                     uint16_t(*Part)});
    Shared.Link.flush();
    _exit(1);
  }
  return pass(SavedState::Compare, &RegionRunner::afterCompare);
}

long RegionRunner::afterCompare() {
  const SavedState::Findings &Found = endPass();
  bool Differs = Found.Difference || Found.IsIncomplete;
  if (!NeedsControl && plan().Mode == RegionPlan::Replay)
    log(Record::Turn, Version, Round, VersionSeconds, progress());
  if (Version == 0)
    return judgeControl(Differs);
  if (!Differs) {
    log(Record::Agrees, Version, Shared.State.comparedSize(), Found.Deviation);
    return replayNext();
  }
  Accusation = Found.Difference.value_or(Record{Record::WritesOutside});
  Accusation->Region = Number;
  Accusation->Version = Version;
  // Last digits are told only once, and need no second opinion after that.
  NeedsControl = Accusation->Is != Record::Rounds || !(Rounded >> Version & 1);
  if (!NeedsControl)
    Accusation.reset();
  return replayNext();
}

/// If version 0 has never repeated its results, the region is to blame. If it
/// has, some version has written outside the saved state.
long RegionRunner::judgeControl(bool Differs) {
  NeedsControl = false;
  if (Differs && !HasRepeated) {
    ++Failures;
    log(Record::Varies, 0);
    return pass(SavedState::RestoreResult, &RegionRunner::afterReplay);
  }
  if (Differs) {
    log(Record::Spoiled, 0);
    Shared.Link.flush();
    _exit(1);
  }
  HasRepeated = true;
  if (Accusation) {
    (Accusation->Is == Record::Rounds ? Rounded : Barred) |=
        uint64_t(1) << Accusation->Version;
    Shared.Link.add(*Accusation);
    Accusation.reset();
  }
  return replayNext();
}

long RegionRunner::endReplay() {
  ++Checks;
  Failures = 0;
  return pass(SavedState::RestoreResult, &RegionRunner::afterReplay);
}

long RegionRunner::afterReplay() {
  endPass();
  resumeOtherThreads();
  Shared.Link.flush();
  Place = Contestants;
  ToSkip = plan().Gap;
  ReplaySeconds += now() - ReplayStart;
  if (Trips && plan().Mode == RegionPlan::Replay)
    fitSlices(ReferenceSeconds);
  return endPiece();
}

} // namespace loopsmith::race

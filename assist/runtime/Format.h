// The files through which `optimize` steers a program that has harnesses. They
// lie beside the runtime's library, in a folder that all nodes share.
//
//   plan             a Plan, which is replaced while the program runs
//   HOST-PID.log     the Records of one process
//   HOST-PID.status  its Status, which is mapped and so outlives a crash

#ifndef LOOPSMITH_ASSIST_RUNTIME_FORMAT_H
#define LOOPSMITH_ASSIST_RUNTIME_FORMAT_H

#include <cstdint>

namespace loopsmith::race {

inline constexpr char LibraryFile[] = "libloopsmith-race.so",
                      PlanFile[] = "plan", LogEnding[] = ".log",
                      StatusEnding[] = ".status";

constexpr unsigned MostRegions = 32, MostVersions = 64;

/// A version hangs if it takes so many times as long as version 0, and so many
/// seconds more.
constexpr double HangFactor = 4, HangSlackSeconds = 2;

/// An instance is one execution of a region. A piece is an instance, or one
/// slice of it. A round times each version once, in a random order.
struct RegionPlan {
  enum : uint32_t {
    /// Version 0 runs, and nothing is measured.
    Idle,
    /// Version 0 runs. Instances are counted and timed, and values are logged.
    Survey,
    /// The versions take turns from piece to piece.
    Alternate,
    /// All versions run one piece, each from the same state.
    Replay
  } Mode = Idle;
  /// A bit for each version that takes part.
  uint64_t Active = 1;
  /// The harness can show all that the region writes.
  bool HasState = false;
  /// The threads of a team run each instance together.
  bool IsShared = false;
  /// Several threads each run instances of their own.
  bool IsConcurrent = false;
  /// It runs on one thread and never waits, so that thread's CPU time serves.
  bool UsesCpuClock = false;
  /// Of the outer loop, if the region is sliced. Else 0.
  int64_t Step = 0;
  double SliceSeconds = 0;
  /// About how long a piece takes in version 0.
  double UsualSeconds = 0;
  uint32_t PiecesPerTurn = 1, RoundsPerReplay = 1;
  /// So many pieces are left alone after each replay.
  uint64_t Gap = 0;
  /// In a survey: the instances between which the program's pace is taken.
  uint64_t PaceFrom = 0, PaceTo = 0;
};

struct Plan {
  /// Chooses the orders, so that they are the same on all ranks.
  uint64_t Seed = 0;
  double RelativeTolerance = 0, AbsoluteTolerance = 0;
  /// For the two copies of a region's state. 0 leaves it to the free memory.
  uint64_t MostStateBytes = 0;
  bool TracksHeap = false;
  RegionPlan Regions[MostRegions];
};

struct Record {
  enum Type : uint16_t {
    /// Number instances have ended, in First seconds, whose squares add up to
    /// Second. Version is 1 if another is under way. Part is 1 if the region is
    /// concurrent.
    Tally,
    /// The values that follow stand for Number instances.
    Values,
    Value,
    /// Version took First seconds in round Number, when the program had come to
    /// the end of Second instances.
    Turn,
    /// Version wrote what version 0 did, in Number bytes. First is the largest
    /// deviation that the tolerance let pass.
    Agrees,
    /// Version has Second for First, at byte Number of Part. With Rounds, all
    /// the differences are in the last digits.
    Rounds,
    Differs,
    /// Version changed memory next to Part.
    WritesOutside,
    /// Version 0 no longer gives its own results, so the process ends.
    Spoiled,
    /// These say why a piece was not replayed. TooLarge has the Number of
    /// bytes.
    Unknown,
    TooLarge,
    Varies,
    /// The pace took First seconds, and Number is a digest of the state then.
    Pace,
    /// The main thread has come to instance Number of a harness that only
    /// counts.
    Count,
    /// The region has taken its branch Version, counted from 1, Number times.
    /// For
    /// 0, that is the number of its instances.
    Branch
  } Is = Tally;
  uint16_t Region = 0, Version = 0, Part = 0;
  int64_t Number = 0;
  double First = 0, Second = 0;
  /// The time of day.
  double Time = 0;
};

struct Status {
  /// Grows whenever a version starts or ends, so it is odd while one runs.
  uint64_t Serial = 0;
  uint16_t Region = 0, Version = 0;
  /// The runtime is copying or comparing the region's state.
  bool IsInState = false;
  /// After so many seconds, the version hangs. 0 if that is not known.
  double Limit = 0;
};

} // namespace loopsmith::race

#endif

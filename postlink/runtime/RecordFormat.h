// The files in which probes leave what they saw. Each is a Chunk and then
// records, all of one thread. Instrumented programs store them in experiments,
// so a change needs a new Version; a record may grow at its end.

#ifndef LOOPSMITH_POSTLINK_RUNTIME_RECORDFORMAT_H
#define LOOPSMITH_POSTLINK_RUNTIME_RECORDFORMAT_H

#include <cstdint>

namespace loopsmith::record {

/// An instrumented file writes into this folder of the experiment so named.
inline constexpr char OutputVariable[] = "LOOPSMITH_OUTPUT";
inline constexpr char Folder[] = "/probes";
/// A file's name starts with its plan's id, as 16 hexadecimal digits. The
/// second kind describes the probes; the third says that records are missing.
inline constexpr char ChunkSuffix[] = ".records", LoopsSuffix[] = ".loops",
                      LostSuffix[] = ".lost";

inline constexpr uint64_t Magic = 0x65626f72706d736c; // "lsmprobe"
inline constexpr uint32_t Version = 1;

struct Chunk {
  uint64_t Magic;
  uint32_t Version;
  /// -1 outside a parallel job.
  int32_t Rank;
  uint32_t Process, Thread;
  /// With the two above, it tells a thread from one that had the same ids.
  uint64_t Born;
  uint32_t Number;
  char Host[92];
};

/// End is the unused rest of a chunk.
enum class Kind : uint32_t { End, Counts, Timing, Watch, Clock, Arguments };

struct Record {
  Kind What;
  /// In bytes, with this header.
  uint32_t Size;
  uint64_t Probe;
};

inline constexpr unsigned SmallTrips = 256;

/// One for each probe and thread, kept up to date as the program runs.
struct Counts : Record {
  /// Entries are Armed - Countdown.
  int64_t Countdown, Armed;
  /// 0 outside the loop; inside, it tells the stack frame. The lowest bit sends
  /// the exit to the runtime.
  uint64_t Open;
  /// The counting register at the entry, or else the passes so far.
  uint64_t Start;
  /// The time stamps around a timed instance.
  uint64_t Began, Ended;
  /// Instances by their trips.
  uint64_t Small[SmallTrips];
  /// The others, and their number by the logarithm of their trips.
  uint64_t LargeMin, LargeMax, LargeTotal, Large[64];
  /// An exit matched no entry.
  uint64_t Confused;
};

/// An instance's place among its thread's, and how many it stands for.
struct Sample : Record {
  uint64_t Instance, Weight;
};

/// Signal: one was waiting. Replaced: a math function is not the C library's.
enum class Outcome : uint16_t { Done, Fault, Call, Overlap, Signal, Replaced };

/// Timing::Variant for the loop itself, and for its run after a variant, which
/// only gives the trips.
inline constexpr uint16_t Original = 0xffff, Untimed = 0xfffe;
inline constexpr uint64_t UnknownTrips = ~uint64_t(0);

struct Timing : Sample {
  uint64_t Began, Ticks, Trips;
  /// The first trips of a watched instance are not timed.
  uint64_t SkippedTrips;
  /// Where the function returns to, in the loop's module; 0 if unknown.
  uint64_t Caller;
  uint16_t Variant;
  Outcome Result;
  /// Counted only in long instances of a loop with variants.
  uint32_t PageFaults;
};

inline constexpr unsigned MaxPaths = 16;

struct WatchedStream {
  uint64_t Accesses, Lowest, Highest, Last;
  /// The step that has the majority, if any has, and its lead.
  int64_t Stride;
  uint64_t Lead;
  /// The steps that were equal to Stride.
  uint64_t Regular;
};

/// A WatchedStream for each stream follows.
struct Watch : Sample {
  /// Passes through the header that were seen, and the instance's trips.
  uint64_t Passes, Trips;
  /// A bit for each block.
  struct {
    uint64_t Blocks, Count;
  } Paths[MaxPaths];
};

inline constexpr unsigned ChainCycles = 8192, ProbeTries = 16;

/// It holds for the timings that follow it.
struct Clock : Record {
  uint64_t Ticks, Nanoseconds;
  /// What ChainCycles take, and ProbeTries empty measurements.
  uint64_t ChainTicks, ProbeTicks;
};

inline constexpr unsigned MaxArguments = 6;

struct Arguments : Sample {
  uint64_t Values[MaxArguments];
  /// A bit for each value that could be read.
  uint64_t Known;
};

} // namespace loopsmith::record

#endif

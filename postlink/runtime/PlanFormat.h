// The two files through which Loopsmith and its runtime talk: a patch plan
// that says what to change, and the counts that the probes fill in. Both sides
// come from one build, and the files last for one run.

#ifndef LOOPSMITH_POSTLINK_RUNTIME_PLANFORMAT_H
#define LOOPSMITH_POSTLINK_RUNTIME_PLANFORMAT_H

#include <cstddef>
#include <cstdint>

namespace loopsmith::plan {

/// Environment variables that hold the files' paths.
inline constexpr char PlanVariable[] = "LOOPSMITH_PATCH_PLAN";
inline constexpr char CountsVariable[] = "LOOPSMITH_PATCH_COUNTS";

inline constexpr uint32_t Version = 1;
inline constexpr uint32_t MaxLoops = 128, MaxThreads = 16384;

/// A probe's argument is its loop's index. An exit adds this if the last pass
/// through the header only tested the loop's condition.
inline constexpr uint32_t LastPassIsTest = 1 << 16;

/// A field of the new code that depends on where things are loaded.
struct Fixup {
  enum : uint32_t {
    /// 32 bits: the distance from the field to the module's address Value.
    ModuleAddress,
    /// 32 bits: the loop's iteration counter, from the thread pointer.
    Counter,
    /// 64 bits: the address of a probe.
    EnterProbe,
    LeaveProbe
  } Kind;
  uint32_t Offset;
  int64_t Value;
};

inline constexpr uint8_t ShortJumpSize = 2, NearJumpSize = 5;

/// A jump written over the module's code. A near jump goes to the offset
/// Target in the new code, and a short one to the module's address Target.
struct Jump {
  uint64_t Address, Target;
  uint8_t Size;
  uint8_t Overwritten[NearJumpSize];
};

/// An array, by its offset in the plan.
struct Span {
  uint32_t Offset, Count;
};

/// Leaves out the device, whose number differs between the hosts that mount
/// one file system.
struct FileIdentity {
  uint64_t Inode;
  int64_t Size, ModifiedSeconds, ModifiedNanoseconds;

  template <typename Stat> static FileIdentity of(const Stat &File) {
    return {File.st_ino, File.st_size, File.st_mtim.tv_sec,
            File.st_mtim.tv_nsec};
  }
  bool operator==(const FileIdentity &Other) const {
    return Inode == Other.Inode && Size == Other.Size &&
           ModifiedSeconds == Other.ModifiedSeconds &&
           ModifiedNanoseconds == Other.ModifiedNanoseconds;
  }
};

struct Patch {
  FileIdentity Module;
  /// Jumps are in order of address.
  Span Code, Fixups, Jumps;
};

/// The start of the plan.
struct Header {
  uint32_t Version, LoopCount;
  Patch Loops[MaxLoops];
};

enum class Failure : uint32_t { None, NoRoom, NotWritable, TextRelocations };

/// The start of the counts. For each thread, LoopCount of LoopCounts follow.
struct CountsHeader {
  /// The threads that ran a probe. Those past MaxThreads share one more row.
  uint64_t Threads;
  struct {
    /// Set if any process applied the patch, and if any could not.
    uint32_t Applied;
    Failure Failed;
  } Loops[MaxLoops];
};

/// One cache line, so that threads share none.
struct alignas(64) LoopCounts {
  uint64_t Entries, Exits, Total, Min, Max;
  /// Entries into an open instance, and exits from none.
  uint64_t Unpaired;
};

inline constexpr size_t CountsOffset = 4096;
static_assert(sizeof(CountsHeader) <= CountsOffset);

constexpr size_t countsSize(uint32_t LoopCount) {
  return CountsOffset + sizeof(LoopCounts) * LoopCount * (MaxThreads + 1);
}

} // namespace loopsmith::plan

#endif

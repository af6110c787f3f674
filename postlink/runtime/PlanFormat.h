// The patch plan, which tells the preloaded runtime what to change. Both sides
// come from one build, and the file lasts for one run.

#ifndef LOOPSMITH_POSTLINK_RUNTIME_PLANFORMAT_H
#define LOOPSMITH_POSTLINK_RUNTIME_PLANFORMAT_H

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace loopsmith::plan {

/// Environment variables: the plan's path, and the folder for the records.
inline constexpr char PlanVariable[] = "LOOPSMITH_PATCH_PLAN";
inline constexpr char FolderVariable[] = "LOOPSMITH_PATCH_RECORDS";

inline constexpr uint32_t Version = 3;
inline constexpr uint32_t MaxProbes = 1 << 16;

/// A field of the new code that depends on where things are loaded.
struct Fixup {
  enum : uint32_t {
    /// 32 bits: the distance from the field to the module's address Value.
    ModuleAddress,
    /// Code that puts the thread's table of rows in rcx. It may push, and
    /// keeps the flags.
    ThreadTable,
    /// Code that jumps to the runtime's handler.
    Handler
  } Kind;
  uint32_t Offset;
  int64_t Value;
};

inline constexpr uint8_t ThreadTableSize = 9, HandlerSize = 14;
inline constexpr uint8_t ShortJumpSize = 2, NearJumpSize = 5;

/// False if \p Distance does not fit.
inline bool writeDistance(uint8_t *Field, int64_t Distance) {
  auto Narrow = static_cast<int32_t>(Distance);
  std::memcpy(Field, &Narrow, sizeof Narrow);
  return Narrow == Distance;
}

/// A jump written over the module's code. A near jump goes to the offset
/// Target in the new code, and a short one to the module's address Target.
struct Jump {
  uint64_t Address, Target;
  uint8_t Size;
  uint8_t Overwritten[NearJumpSize];

  /// \p Code is the new code's address, less the module's load bias.
  void write(uint8_t *Bytes, uint64_t Code) const {
    if (Size == NearJumpSize) {
      Bytes[0] = 0xe9; // jmp rel32
      writeDistance(Bytes + 1, Code + Target - (Address + Size));
    } else {
      Bytes[0] = 0xeb; // jmp rel8
      Bytes[1] = Target - (Address + Size);
    }
  }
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

enum class Failure : uint32_t { None, NoRoom, NotWritable, TextRelocations };

struct Patch {
  FileIdentity Module;
  /// Jumps are in order of address.
  Span Code, Fixups, Jumps;
  /// The offset of its `.eh_frame_hdr` in Code.
  uint32_t FrameIndex;
  /// The runtime sets these if any process applied it, and if any could not.
  uint32_t Applied;
  Failure Failed;
};

/// The start of the plan.
struct Header {
  uint32_t Version, ProbeCount;
  Span Patches;
};

} // namespace loopsmith::plan

#endif

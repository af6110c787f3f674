// Finds a function's caller from its registers and stack, by the unwind tables
// that x86-64 code has with or without frame pointers.

#ifndef LOOPSMITH_POSTLINK_IMAGE_CALLFRAMES_H
#define LOOPSMITH_POSTLINK_IMAGE_CALLFRAMES_H

#include "support/Error.h"

#include <array>
#include <memory>
#include <optional>

namespace loopsmith {

/// A thread's registers in one frame, by DWARF's numbers, and its stack.
struct FrameState {
  static constexpr unsigned StackPointer = 7, ProgramCounter = 16;

  std::array<std::optional<uint64_t>, ProgramCounter + 1> Registers;
  uint64_t StackStart = 0;
  StringRef Stack;
  /// The program counter is where the thread was stopped, not where a call
  /// returns to.
  bool IsInterrupted = true;
};

/// It holds a copy of the tables, so the file may change once it is open.
class CallFrames {
public:
  /// Null if \p Path is no ELF file. "[vdso]" is that of this process.
  static std::unique_ptr<CallFrames> open(const std::string &Path);
  ~CallFrames();

  const std::string &buildId() const;

  /// The register, and the offset from it, of the return address of the code at
  /// \p Address, if it is that simple.
  std::optional<std::pair<unsigned, int32_t>>
  findReturnAddress(uint64_t Address);

  enum Outcome { InCaller, Outermost, Lost };
  /// Turns \p State, whose code is at \p Offset in the file, into its caller's.
  Outcome unwind(uint64_t Offset, FrameState &State);

private:
  struct Parts;
  CallFrames();
  std::unique_ptr<Parts> Contents;
};

} // namespace loopsmith

#endif

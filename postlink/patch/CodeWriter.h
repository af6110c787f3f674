// Assembles the x86-64 code of a patch, for an address that is not yet known
// but is a multiple of 64.

#ifndef LOOPSMITH_POSTLINK_PATCH_CODEWRITER_H
#define LOOPSMITH_POSTLINK_PATCH_CODEWRITER_H

#include "postlink/isa/X86Encoding.h"
#include "postlink/patch/UnwindInfo.h"
#include "support/Error.h"

#include <deque>
#include <functional>
#include <vector>

namespace loopsmith {

inline constexpr unsigned CacheLine = 64;

class CodeWriter {
public:
  using Label = unsigned;
  using FixupKind = decltype(plan::Fixup::Kind);
  /// By the opcodes of their short forms. IfRcxZero has no other.
  enum JumpKind : uint8_t {
    IfNotBelow = 0x73,
    IfEqual,
    IfNotEqual,
    IfNotAbove,
    IfNegative = 0x78,
    IfRcxZero = 0xe3,
    Always = 0xeb
  };

  Label newLabel();
  void bind(Label Here);
  /// Pads with traps, up to an address with that remainder.
  void align(uint8_t Modulus, uint8_t Remainder = 0);
  /// Has \p Write run after the code in hand, which keeps rare cases aside.
  void later(std::function<void()> Write);

  /// For unwinders: what follows runs in place of the module's instruction at
  /// \p Address, with the program's stack pointer. See UnwindRow.
  void standFor(uint64_t Address);
  /// From here on, the stack pointer is so many bytes below the program's.
  void setDepth(uint32_t Bytes);

  /// An instruction that is known to exist.
  void add(ZydisMnemonic Name, ArrayRef<x86::Operand> Operands = {});
  /// The same, with its memory operand moved to that byte of probe::Scratch.
  void addOnScratch(ZydisMnemonic Name, ArrayRef<x86::Operand> Operands,
                    uint32_t Offset);
  void jump(Label Target, JumpKind Kind = Always);
  void jumpToModule(uint64_t Address);
  /// Puts the thread's table in rcx.
  void loadThreadTable();
  void callHandler();

  /// Copies an instruction that is no direct jump. A call returns to the copy.
  Error copy(const Instruction &Decoded);
  /// Copies a direct jump, conditional or not, with a new target.
  Error branch(const Instruction &Decoded, Label Target);
  /// Copies a call, which will return to an address of the module.
  Error callReturningTo(const Instruction &Call, uint64_t Return);

  /// Returns its position, from which the next two count.
  template <typename T> uint32_t data(const T &Value) {
    emit({reinterpret_cast<const uint8_t *>(&Value), sizeof Value});
    return Code.size() - sizeof Value;
  }
  /// Makes 32 bits the distance from their end to a place.
  void pointTo(uint32_t Position, Label Target);
  void pointToModule(uint32_t Position, uint64_t Address);

  /// Appends the result, at a multiple of 64, and then its unwind entry. All
  /// labels must be bound by then.
  FrameEntry finish(std::vector<uint8_t> &Bytes,
                    std::vector<plan::Fixup> &Fields);
  /// In those bytes.
  uint32_t offsetOf(Label Bound) const;

private:
  /// A jump or padding, whose size depends on the layout. It is not in Code.
  struct Elastic {
    uint32_t Position;
    /// A JumpKind, or 0 for padding.
    uint8_t Opcode, Modulus, Remainder, Size;
    Label Target;
  };
  struct Mark {
    uint32_t Position = 0, ElasticsBefore = 0;
  };

  void emit(ArrayRef<uint8_t> Bytes) { llvm::append_range(Code, Bytes); }
  void emitField(FixupKind Kind, int64_t Value, unsigned Size);
  bool layOut();
  uint32_t offsetOfByte(uint32_t Position) const;
  void writeElastic(const Elastic &Part, std::vector<uint8_t> &Bytes) const;

  std::vector<uint8_t> Code;
  std::vector<Elastic> Elastics;
  std::vector<Mark> Marks;
  std::vector<plan::Fixup> Fixups;
  std::vector<std::pair<uint32_t, Label>> Distances;
  std::deque<std::function<void()>> Later;
  std::optional<Label> Handler;
  /// Until the layout is known, each has a label for its offset.
  std::vector<UnwindRow> Rows = {{newLabel(), UnwindRow::Nowhere, 0}};
  /// What must be added to a position that so many elastics precede.
  std::vector<uint32_t> Shifts;
};

} // namespace loopsmith

#endif

// Assembles the x86-64 code of a patch, for an address that is not yet known.

#ifndef LOOPSMITH_POSTLINK_PATCH_CODEWRITER_H
#define LOOPSMITH_POSTLINK_PATCH_CODEWRITER_H

#include "postlink/isa/Instruction.h"
#include "postlink/runtime/PlanFormat.h"
#include "support/Error.h"

#include <map>
#include <vector>

namespace loopsmith {

/// What it adds to a program keeps every register, the flags and the red zone,
/// unless a member says otherwise.
class CodeWriter {
public:
  using Label = unsigned;
  using FixupKind = decltype(plan::Fixup::Kind);

  Label newLabel();
  void bind(Label Here) { Offsets[Here] = Code.size(); }
  uint32_t offsetOf(Label Bound) const { return Offsets[Bound]; }

  /// Copies an instruction that is neither a call nor a direct jump.
  Error copy(const Instruction &Decoded);
  /// Copies a direct jump, conditional or not, with a new target.
  Error branch(const Instruction &Decoded, Label Target);
  /// Copies a call, which will return to an address of the module.
  Error callReturningTo(const Instruction &Call, uint64_t Return);

  void jump(Label Target);
  void jumpToModule(uint64_t Address);
  void countPass(bool MayChangeFlags);
  void probe(FixupKind Probe, uint32_t Argument);

  /// All labels in use must be bound.
  void finish(std::vector<uint8_t> &Bytes, std::vector<plan::Fixup> &Fields);

private:
  void emit(ArrayRef<uint8_t> Bytes) { llvm::append_range(Code, Bytes); }
  void emit32(uint32_t Value);
  void emitField(FixupKind Kind, int64_t Value = 0);
  void emitDistanceTo(Label Target);

  std::vector<uint8_t> Code;
  std::vector<plan::Fixup> Fixups;
  std::vector<uint32_t> Offsets;
  /// 32-bit distances that finish() fills in, by their offset.
  std::map<uint32_t, Label> Uses;
  /// Where the address of each probe is kept.
  std::map<FixupKind, Label> Slots;
};

} // namespace loopsmith

#endif

#include "postlink/loops/RegisterValues.h"

namespace loopsmith {

using State = RegisterValues::State;

/// Returns whether \p Into has changed.
static bool merge(std::optional<State> &Into, const State &From) {
  if (!Into) {
    Into = From;
    return true;
  }
  bool Changed = false;
  for (auto [Own, Other] : llvm::zip(*Into, From)) {
    if (Own.Origin == NoRegister)
      continue;
    if (Own.Origin != Other.Origin || Own.Offset != Other.Offset) {
      Own = {};
      Changed = true;
    } else if (Other.IsNarrow && !Own.IsNarrow) {
      Own.IsNarrow = Changed = true;
    }
  }
  return Changed;
}

RegisterValues::RegisterValues(const DecodedFunction &Code, unsigned Loop,
                               bool AvoidsCalls) {
  const struct Loop &Of = Code.Forest[Loop];
  std::map<unsigned, std::optional<State>> Starts;
  for (const auto &[Name, Value] :
       llvm::enumerate(Starts[Of.Header].emplace(State())))
    Value.Origin = Name;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (unsigned Block : Of.Blocks) {
      if (!Starts[Block] ||
          (AvoidsCalls &&
           llvm::any_of(Code.Blocks[Block], std::mem_fn(&Step::isCall))))
        continue;
      const State &End = Ends[Block] = run(Code, Block, *Starts[Block]);
      for (unsigned Next : Code.Graph.Blocks[Block].Successors)
        if (Next == Of.Header)
          merge(Final, End);
        else if (Code.holds(Loop, Next))
          Changed |= merge(Starts[Next], End);
    }
}

/// The effect of \p Decoded, if it is an exact copy plus a constant.
static const IntegerEffect *findShift(const Instruction &Decoded) {
  if (Decoded.Effects.size() != 1)
    return nullptr;
  const IntegerEffect &Effect = Decoded.Effects.front();
  if (Effect.A == NoRegister || Effect.ScaleA != 1 || Effect.B != NoRegister ||
      Effect.Times != NoRegister || Effect.Bits < 32 || Effect.SignExtends)
    return nullptr;
  x86::Form Form = x86::formOf(Decoded);
  bool IsInexact =
      Form.Mnemonic == ZYDIS_MNEMONIC_MOVZX ||
      (Form.Mnemonic == ZYDIS_MNEMONIC_LEA && !Form.HasPlainAddress) ||
      (Form.Mnemonic == ZYDIS_MNEMONIC_POP && Decoded.Encoding[0] == 0x5c);
  return IsInexact ? nullptr : &Effect;
}

/// Within a block it also follows values that are saved on the stack, as they
/// are round a call.
State RegisterValues::run(const DecodedFunction &Code, unsigned Block,
                          State Now) {
  std::map<int64_t, ShiftedValue> Saved;
  for (const Instruction &Decoded : Code.Blocks[Block]) {
    Before[&Decoded] = Now;
    const MemoryOperand *Slot =
        Decoded.Memory.size() == 1 ? &Decoded.Memory.front() : nullptr;
    if (Slot && (Slot->Base != x86::Rsp || Slot->Index != NoRegister))
      Slot = nullptr;

    const IntegerEffect *Shift = findShift(Decoded);
    ShiftedValue Result;
    if (Shift && Shift->A != InMemory)
      Result = Now[Shift->A];
    else if (Shift && Slot && Saved.count(Slot->Offset))
      Result = Saved[Slot->Offset];

    if (Decoded.Writes.contains(x86::Rsp) || (Decoded.stores() && !Slot) ||
        (Decoded.isCall() && !Code.callsRoot(Decoded)))
      Saved.clear();
    else if (Decoded.stores())
      Saved.erase(Saved.upper_bound(Slot->Offset - 8),
                  Saved.lower_bound(Slot->Offset + Slot->Bytes));
    for (Register Name : Decoded.Writes &RegisterSet::general())
      Now[Name] = {};
    if (Result.Origin == NoRegister)
      continue;
    Result.Offset += Shift->Offset;
    Result.IsNarrow |= Shift->Bits < 64;
    if (Shift->Dest != InMemory)
      Now[Shift->Dest] = Result;
    else if (Slot)
      Saved[Slot->Offset] = Result;
  }
  return Now;
}

State RegisterValues::before(const Instruction &Decoded) const {
  auto Found = Before.find(&Decoded);
  return Found == Before.end() ? State() : Found->second;
}

State RegisterValues::atEnd(unsigned Block) const {
  auto Found = Ends.find(Block);
  return Found == Ends.end() ? State() : Found->second;
}

std::optional<ShiftedValue> RegisterValues::stepOf(Register Name) const {
  if (!Final || Name >= x86::GeneralCount || (*Final)[Name].Origin != Name)
    return std::nullopt;
  return (*Final)[Name];
}

} // namespace loopsmith

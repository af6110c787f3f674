// Compilers spell a switch in many ways, and move parts of it far from the
// jump:
//
//   lea    rdx, [table]            adrp x9, table
//   ...                            add  x9, x9, :lo12:table
//   cmp    eax, 7                  adr  x10, first_case
//   ja     default                 ldrb w11, [x9, x8]
//   movsxd rax, [rdx+rax*4]        add  x10, x10, x11, lsl #2
//   add    rax, rdx                br   x10
//   jmp    rax
//
// So instead of matching patterns, we evaluate the jump's operand backwards
// into "constant + scale * entry", where the entry is loaded from "constant +
// something unknown". The unknown is the index, and a comparison that guards
// it gives the size. With no unknown, the jump uses one fixed entry.

#include "postlink/loops/JumpTables.h"

#include "llvm/Support/MathExtras.h"

namespace loopsmith {
namespace {

struct Operand {
  uint64_t Constant = 0;
  /// Its Base is unused.
  std::optional<JumpTable> Entry;
  bool Unknown = false;
};

class Evaluator {
public:
  Evaluator(const ControlFlow &Graph, Definitions &Code)
      : Graph(Graph), Code(Code) {}

  Operand read(Place Before, Register Reg, unsigned Depth) {
    if (Reg == NoRegister)
      return {};
    Operand Opaque{0, {}, true};
    if (Depth > 6 || !Budget)
      return Opaque;
    --Budget;
    if (Reg == InMemory)
      return load(Before, Depth).value_or(Opaque);

    // Paths that cannot happen may bring other values to a table's address,
    // so one definition that is an address is enough.
    Definitions::Reaching Found = Code.find(Before, Reg);
    bool IsSole = Found.Complete && Found.Places.size() == 1;
    for (Place Where : Found.Places) {
      const IntegerEffect *Effect = effectOn(Code.at(Where), Reg);
      if (!Effect || Effect->Times != NoRegister)
        continue;
      Operand Value = apply(Where, *Effect, Depth + 1);
      if (Value.Entry && Value.Entry->IsFixed && !IsSole)
        continue;
      if (!Value.Unknown && (IsSole || Value.Entry || Effect->Bits == 64))
        return Value;
    }
    return Opaque;
  }

private:
  Operand apply(Place Where, const IntegerEffect &Effect, unsigned Depth) {
    Operand Sum;
    Sum.Constant = Effect.Offset;
    for (auto [Reg, Scale] : {std::pair(Effect.A, Effect.ScaleA),
                              std::pair(Effect.B, Effect.ScaleB)}) {
      Operand Part = read(Where, Reg, Depth);
      if (Part.Unknown || (Part.Entry && Sum.Entry))
        return {0, {}, true};
      Sum.Constant += Part.Constant * Scale;
      if (!Part.Entry)
        continue;
      Sum.Entry = Part.Entry;
      Sum.Entry->Scale *= Scale;
      Sum.Entry->IsSigned |= Effect.SignExtends;
    }
    return Sum;
  }

  std::optional<Operand> load(Place Where, unsigned Depth) {
    const Instruction &Loader = Code.at(Where);
    if (Loader.Memory.empty() || Loader.Memory.front().ThreadLocal)
      return std::nullopt;
    const MemoryOperand &Memory = Loader.Memory.front();
    JumpTable Table;
    Table.Address = Memory.Offset;
    Table.EntryBytes = Memory.Bytes;
    if (!llvm::is_contained({1, 2, 4, 8}, Memory.Bytes))
      return std::nullopt;
    if (auto Scaled = Code.constant(Where, Memory.Index))
      if (auto Start = Code.constant(Where, Memory.Base)) {
        Table.Address += *Start + uint64_t(*Scaled) * Memory.Scale;
        Table.Count = 1;
        Table.IsFixed = true;
        return Operand{0, Table, false};
      }
    Register Index = Memory.Index;
    if (Index == NoRegister)
      return std::nullopt;
    Operand Base = read(Where, Memory.Base, Depth + 1);
    if ((Base.Unknown || Base.Entry) && Memory.Scale == 1) {
      Index = Memory.Base;
      Base = read(Where, Memory.Index, Depth + 1);
    }
    if (Base.Unknown || Base.Entry)
      return std::nullopt;
    Table.Address += Base.Constant;
    if (!Table.Address)
      return std::nullopt;
    Table.Count = bound(Where, Index);
    return Operand{0, Table, false};
  }

  /// Walks back along the only path to \p Before, following copies of \p Index,
  /// to the last unsigned comparison with a constant.
  std::optional<uint64_t> bound(Place Before, Register Index) {
    auto [Block, Position] = Before;
    std::optional<unsigned> Extra;
    for (int Hops = 0; Hops < 4; ++Hops) {
      for (const Instruction &Earlier :
           llvm::reverse(Code.instructions(Block).take_front(Position))) {
        // "Above" reads both flags, and lets the constant itself through.
        if (Earlier.Control == Flow::ConditionalJump &&
            Earlier.Reads.contains(CarryFlag))
          Extra = Earlier.Reads.contains(ZeroFlag);
        bool IsSmall =
            Earlier.Immediate && uint64_t(*Earlier.Immediate) < 65536;
        if (Extra && Earlier.Writes.contains(CarryFlag)) {
          bool OnIndex = Index == InMemory ? Earlier.loads()
                                           : Earlier.DataReads.contains(Index);
          if (Earlier.Op == Operation::Compare && IsSmall && OnIndex)
            return *Earlier.Immediate + *Extra;
          Extra.reset();
        }
        if (!Earlier.Writes.contains(Index))
          continue;
        const IntegerEffect *Copy = effectOn(Earlier, Index);
        if (!Copy || Copy->B != NoRegister || Copy->Offset)
          return std::nullopt;
        Index = Copy->A;
      }
      if (Graph.Blocks[Block].Predecessors.size() != 1)
        break;
      Block = Graph.Blocks[Block].Predecessors.front();
      Position = Code.endOf(Block).Position;
    }
    return std::nullopt;
  }

  const ControlFlow &Graph;
  Definitions &Code;
  unsigned Budget = 200;
};

} // namespace

std::optional<JumpTable> findJumpTable(const ControlFlow &Graph,
                                       Definitions &Code, unsigned Block) {
  Place Where = Code.endOf(Block);
  if (!Where.Position--)
    return std::nullopt;
  const Instruction &Jump = Code.at(Where);
  RegisterSet Sources = Jump.DataReads & RegisterSet::general();
  if (!Jump.loads() && Sources.empty())
    return std::nullopt;
  Operand Value =
      Evaluator(Graph, Code)
          .read(Where, Jump.loads() ? Register(InMemory) : *Sources, 0);
  if (Value.Entry)
    Value.Entry->Base = Value.Constant;
  return Value.Entry;
}

bool JumpTable::isWritable(const Image &Binary) const {
  return llvm::any_of(Binary.segments(), [&](const Segment &Part) {
    return Part.Writable && Address - Part.Address < Part.FileSize;
  });
}

std::optional<uint64_t> JumpTable::target(const Image &Binary,
                                          uint64_t Index) const {
  uint64_t Slot = Address + Index * EntryBytes, Entry = 0;
  ArrayRef<uint8_t> Bytes = Binary.bytesAt(Slot);
  if (Bytes.size() < EntryBytes)
    return std::nullopt;
  if (EntryBytes == 8)
    return Base + Scale * *Binary.pointerAt(Slot);
  for (uint8_t Byte : llvm::reverse(Bytes.take_front(EntryBytes)))
    Entry = Entry << 8 | Byte;
  if (IsSigned)
    Entry = llvm::SignExtend64(Entry, EntryBytes * 8);
  return Base + Scale * Entry;
}

} // namespace loopsmith

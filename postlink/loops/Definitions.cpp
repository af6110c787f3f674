#include "postlink/loops/Definitions.h"

#include "llvm/ADT/DenseSet.h"

namespace loopsmith {

ArrayRef<Instruction> Definitions::instructions(unsigned Block) {
  auto [Entry, IsNew] = Decoded.try_emplace(Block);
  if (IsNew)
    Entry->second = decodeBlock(Binary, Graph.Blocks[Block]);
  return Entry->second;
}

Definitions::Reaching Definitions::find(Place Before, Register Reg) {
  constexpr unsigned MaxBlocks = 2000;
  Reaching Found;
  llvm::SmallVector<Place> Queue = {Before};
  llvm::SmallDenseSet<unsigned, 16> Seen;
  for (unsigned Next = 0; Next < Queue.size(); ++Next) {
    auto [Block, Position] = Queue[Next];
    ArrayRef<Instruction> Code = instructions(Block);
    while (Position && !Code[Position - 1].Writes.contains(Reg))
      --Position;
    if (Position) {
      Found.Places.push_back({Block, Position - 1});
      continue;
    }
    if (Block == Graph.Entry || Graph.Blocks[Block].Predecessors.empty() ||
        Queue.size() > MaxBlocks) {
      Found.Complete = false;
      continue;
    }
    for (unsigned Earlier : Graph.Blocks[Block].Predecessors)
      if (Seen.insert(Earlier).second)
        Queue.push_back(endOf(Earlier));
  }
  return Found;
}

const IntegerEffect *effectOn(const Instruction &Writer, Register Reg) {
  for (const IntegerEffect &Effect : Writer.Effects)
    if (Effect.Dest == Reg)
      return &Effect;
  return nullptr;
}

std::optional<int64_t> Definitions::constant(Place Before, Register Reg,
                                             unsigned Depth) {
  if (Reg == NoRegister)
    return 0;
  if (Reg == InMemory || Depth > 3)
    return std::nullopt;
  Reaching Found = find(Before, Reg);
  if (!Found.Complete || Found.Places.size() > 8)
    return std::nullopt;
  std::optional<int64_t> Agreed;
  for (Place Where : Found.Places) {
    const IntegerEffect *Effect = effectOn(at(Where), Reg);
    if (!Effect || Effect->Times != NoRegister)
      return std::nullopt;
    std::optional<int64_t> A = constant(Where, Effect->A, Depth + 1);
    std::optional<int64_t> B = A ? constant(Where, Effect->B, Depth + 1) : A;
    if (!B)
      return std::nullopt;
    int64_t Value = uint64_t(*A) * Effect->ScaleA +
                    uint64_t(*B) * Effect->ScaleB + Effect->Offset;
    if (Agreed && *Agreed != Value)
      return std::nullopt;
    Agreed = Value;
  }
  return Agreed;
}

} // namespace loopsmith

#include "postlink/variants/Trace.h"

#include "llvm/ADT/DenseMap.h"

using namespace llvm;

namespace loopsmith {

/// A value from further back than this is there in time.
constexpr int64_t MaxDistance = 8;

/// After how many iterations \p Load first reads bytes that \p Store wrote.
static std::optional<unsigned>
distance(const TraceNode &Store, const TraceNode &Load, bool StoreIsEarlier) {
  int64_t Step = *Load.Use.Walks->Step;
  int64_t Stored = Store.Code->Memory.front().Bytes,
          Loaded = Load.Code->Memory.front().Bytes;
  for (int64_t Later = !StoreIsEarlier; Later <= (Step ? MaxDistance : 1);
       ++Later) {
    int64_t Gap =
        uint64_t(Load.Use.Offset) + uint64_t(Later) * Step - Store.Use.Offset;
    if (Gap < Stored && Gap > -Loaded)
      return Later;
  }
  return std::nullopt;
}

/// The last store that the load at \p To reads from.
static std::optional<Dependence> findSupplier(ArrayRef<TraceNode> Nodes,
                                              ArrayRef<unsigned> Stores,
                                              unsigned To) {
  std::optional<Dependence> Found;
  for (unsigned From : Stores)
    if (auto Distance = distance(Nodes[From], Nodes[To], From < To))
      if (!Found || *Distance <= Found->Distance)
        Found = {From, To, *Distance, Dependence::Memory};
  return Found;
}

/// An address that the instruction itself advances is ready at once.
static RegisterSet resultsOf(const Instruction &Code) {
  RegisterSet Results = Code.Writes;
  for (const IntegerEffect &Effect : Code.Effects)
    if (!Code.Memory.empty() && Effect.A == Effect.Dest && Effect.B != InMemory)
      Results.erase(Effect.Dest);
  return Results;
}

static void findDependences(Trace &Result) {
  constexpr unsigned Nobody = UINT_MAX;
  ArrayRef<TraceNode> Nodes = Result.Nodes;
  // Before the first instruction, the writers are those of the last iteration.
  std::array<unsigned, RegisterCount> Writers;
  Writers.fill(Nobody);
  SmallDenseMap<const Stream *, SmallVector<unsigned>> Stores;
  for (const auto &[Index, Node] : enumerate(Nodes)) {
    for (Register Reg : resultsOf(*Node.Code))
      Writers[Reg] = Index;
    if (Node.Use.Walks && Node.Use.Walks->Step && Node.Code->stores())
      Stores[Node.Use.Walks].push_back(Index);
  }

  for (unsigned To = 0; To < Nodes.size(); ++To) {
    const Instruction &Code = *Nodes[To].Code;
    auto Add = [&](Register Reg, Dependence::Carrier Through) {
      if (Reg >= RegisterCount || Writers[Reg] == Nobody)
        return;
      unsigned From = Writers[Reg];
      Result.Dependences.push_back({From, To, From >= To, Through});
    };
    for (Register Reg : Code.DataReads)
      Add(Reg, Dependence::Data);
    for (const MemoryOperand &Memory : Code.Memory) {
      Add(Memory.Base, Dependence::Address);
      Add(Memory.Index, Dependence::Address);
    }
    if (auto Found = Stores.find(Nodes[To].Use.Walks);
        Found != Stores.end() && Code.loads())
      if (auto Supplier = findSupplier(Nodes, Found->second, To))
        Result.Dependences.push_back(*Supplier);
    for (Register Reg : resultsOf(Code))
      Writers[Reg] = To;
  }
}

Trace tracePath(const ControlFlow &Graph, const LoopBody &Body,
                ArrayRef<Usage> Uses, ArrayRef<unsigned> Path) {
  Trace Result;
  for (const auto &[Index, Current] : enumerate(Path)) {
    const BodyBlock &Part = Body.Blocks[Current];
    uint64_t Next =
        Graph.Blocks[Body.Blocks[Path[(Index + 1) % Path.size()]].Block].Begin;
    for (unsigned Position = Part.Begin; Position < Part.End; ++Position) {
      const Instruction &Code = Body.Instructions[Position];
      bool Taken = Code.Control == Flow::ConditionalJump
                       ? Code.Target == Next
                       : Code.Control != Flow::Next;
      Result.Nodes.push_back({&Code, Uses[Position], Taken, 1});
    }
  }
  findDependences(Result);
  return Result;
}

} // namespace loopsmith

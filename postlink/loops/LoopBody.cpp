#include "postlink/loops/LoopBody.h"
#include "postlink/loops/Streams.h"

#include "llvm/ADT/DenseMap.h"

#include <cmath>

using namespace llvm;

namespace loopsmith {
namespace {

/// Where a block of the loop belongs.
struct Owner {
  bool IsInner;
  /// Among the loop's children, or else among the body's blocks.
  unsigned Index;
};

} // namespace

static RegisterSet writesOf(const Image &Binary, const ControlFlow &Graph,
                            const Loop &Inner) {
  RegisterSet Writes;
  for (unsigned Index : Inner.Blocks)
    for (const Instruction &Each : decodeBlock(Binary, Graph.Blocks[Index]))
      Writes |= Each.Writes;
  return Writes;
}

static void readBlocks(const Image &Binary, const ControlFlow &Graph,
                       ArrayRef<Loop> Forest, const Loop &Of,
                       ArrayRef<std::vector<Instruction>> Decoded,
                       LoopBody &Body) {
  SmallDenseMap<unsigned, Owner, 8> Owners;
  SmallVector<RegisterSet> InnerWrites;
  for (unsigned Child : Of.Children) {
    for (unsigned Index : Forest[Child].Blocks)
      Owners[Index] = {true, unsigned(InnerWrites.size())};
    Body.Writes |=
        InnerWrites.emplace_back(writesOf(Binary, Graph, Forest[Child]));
  }
  for (unsigned Index : Of.Blocks) {
    if (!Owners.try_emplace(Index, Owner{false, unsigned(Body.Blocks.size())})
             .second)
      continue;
    unsigned Begin = Body.Instructions.size();
    for (Instruction &Each : Decoded.empty()
                                 ? decodeBlock(Binary, Graph.Blocks[Index])
                                 : std::vector(Decoded[Index])) {
      Body.Writes |= Each.Writes;
      Body.Instructions.push_back(std::move(Each));
    }
    Body.Blocks.push_back(
        {Index, Begin, unsigned(Body.Instructions.size()), {}, false, {}});
  }

  for (const auto &[Position, From] : enumerate(Body.Blocks)) {
    SmallVector<unsigned, 2> Targets = Graph.Blocks[From.Block].Successors;
    SmallVector<unsigned> Crossed;
    while (!Targets.empty()) {
      auto Found = Owners.find(Targets.pop_back_val());
      if (Found == Owners.end())
        continue;
      auto [IsInner, Index] = Found->second;
      if (IsInner && !is_contained(Crossed, Index)) {
        Crossed.push_back(Index);
        From.Clobbers |= InnerWrites[Index];
        for (Edge Exit : Forest[Of.Children[Index]].Exits)
          Targets.push_back(Exit.To);
      } else if (!IsInner && Index <= Position) {
        From.IsLatch = true;
      } else if (!IsInner && !is_contained(From.Next, Index)) {
        From.Next.push_back(Index);
      }
    }
    sort(From.Next);
  }
}

/// Counts the paths, and lists evenly spaced ones without listing them all.
static void findPaths(LoopBody &Body) {
  if (Body.Blocks.empty())
    return;
  std::vector<double> Ways(Body.Blocks.size());
  for (size_t Index = Ways.size(); Index--;) {
    Ways[Index] = Body.Blocks[Index].IsLatch;
    for (unsigned Next : Body.Blocks[Index].Next)
      Ways[Index] = std::min(Ways[Index] + Ways[Next], 1e300);
  }
  Body.PathCount = std::min<double>(Ways.front(), UINT32_MAX);
  unsigned Listed = Body.PathCount <= LoopBody::MaxPaths ? Body.PathCount : 4;
  for (unsigned Sample = 0; Sample < Listed; ++Sample) {
    // From the first path to the last: with powers of two, steps of a quarter
    // would all take the same late branches.
    double Rank =
        std::round((Ways.front() - 1) * Sample / std::max(Listed - 1, 1U));
    std::vector<unsigned> &Path = Body.Paths.emplace_back(1, 0);
    for (;;) {
      const BodyBlock &Here = Body.Blocks[Path.back()];
      if (Here.Next.empty() || (Here.IsLatch && Rank-- < 1))
        break;
      const unsigned *Next = Here.Next.begin();
      for (; Next + 1 != Here.Next.end() && Rank >= Ways[*Next]; ++Next)
        Rank -= Ways[*Next];
      Path.push_back(*Next);
    }
  }
}

LoopBody readLoopBody(const Image &Binary, const ControlFlow &Graph,
                      ArrayRef<Loop> Forest, unsigned Index,
                      ArrayRef<std::vector<Instruction>> Decoded) {
  LoopBody Body;
  readBlocks(Binary, Graph, Forest, Forest[Index], Decoded, Body);
  findPaths(Body);
  if (!Body.Blocks.empty())
    findInductionsAndStreams(Binary, Graph, Forest[Index], Body);
  return Body;
}

} // namespace loopsmith

#include "postlink/loops/DecodedFunction.h"

namespace loopsmith {

DecodedFunction::DecodedFunction(const Image &Binary, const Function &Code)
    : Binary(Binary), Code(Code), Graph(buildControlFlow(Binary, Code)),
      Forest(findLoops(Graph)), Owners(Graph.Blocks.size()),
      LiveFlags(Graph.Blocks.size()) {
  for (const Block &Each : Graph.Blocks)
    Blocks.push_back(decodeBlock(Binary, Each));
  for (const auto &[Index, Each] : llvm::enumerate(Forest))
    for (unsigned Number : Each.Blocks)
      Owners[Number] = Index;
  findLiveFlags();
}

/// Code written in assembly may return a result in the flags.
void DecodedFunction::findLiveFlags() {
  for (bool Changed = true; std::exchange(Changed, false);)
    for (size_t Number = Blocks.size(); Number--;) {
      const Block &Each = Graph.Blocks[Number];
      RegisterSet Live = Each.Leaves ? RegisterSet::flags() : RegisterSet();
      for (unsigned Next : Each.Successors)
        Live |= LiveFlags[Next];
      for (const Instruction &Decoded : llvm::reverse(Blocks[Number]))
        Live = (Live - Decoded.Writes) | (Decoded.Reads & RegisterSet::flags());
      Changed |= std::exchange(LiveFlags[Number], Live) != Live;
    }
}

std::optional<unsigned> DecodedFunction::blockAt(uint64_t Address) const {
  std::optional<unsigned> Found = Graph.blockAt(Address);
  return Found && Graph.Blocks[*Found].Begin == Address ? Found : std::nullopt;
}

llvm::SmallVector<unsigned>
DecodedFunction::loopsAround(std::optional<unsigned> Block) const {
  llvm::SmallVector<unsigned> Loops;
  for (auto Loop = Block ? Owners[*Block] : std::nullopt; Loop;
       Loop = Forest[*Loop].Parent)
    Loops.push_back(*Loop);
  return Loops;
}

llvm::SmallVector<uint64_t, 2>
DecodedFunction::targetsOf(unsigned Block) const {
  const Step &Last = Graph.Blocks[Block].Last;
  if (Last.Control == Flow::ConditionalJump)
    return {Last.Target, Last.end()};
  llvm::SmallVector<uint64_t, 2> Targets;
  for (unsigned Next : Graph.Blocks[Block].Successors)
    Targets.push_back(Graph.Blocks[Next].Begin);
  return Targets;
}

bool DecodedFunction::needsFlags(uint64_t Address) const {
  std::optional<unsigned> Number = blockAt(Address);
  return !Number || !LiveFlags[*Number].empty();
}

bool DecodedFunction::callsRoot(const Instruction &Call) const {
  StringRef Callee =
      Call.isCall() && Call.Target ? Binary.calleeAt(Call.Target) : "";
  return Callee == "sqrt" || Callee == "sqrtf";
}

} // namespace loopsmith

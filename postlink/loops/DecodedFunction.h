// A function with all its instructions, for those who change its code.

#ifndef LOOPSMITH_POSTLINK_LOOPS_DECODEDFUNCTION_H
#define LOOPSMITH_POSTLINK_LOOPS_DECODEDFUNCTION_H

#include "postlink/loops/LoopForest.h"

namespace loopsmith {

class DecodedFunction {
public:
  DecodedFunction(const Image &Binary, const Function &Code);

  /// The block that starts at \p Address.
  std::optional<unsigned> blockAt(uint64_t Address) const;
  /// The loops that hold \p Block, from the innermost out.
  llvm::SmallVector<unsigned> loopsAround(std::optional<unsigned> Block) const;
  bool holds(unsigned Loop, std::optional<unsigned> Block) const {
    return llvm::is_contained(loopsAround(Block), Loop);
  }
  /// Where \p Block may go on, also in other functions.
  llvm::SmallVector<uint64_t, 2> targetsOf(unsigned Block) const;
  /// Whether the code at \p Address, a block's start or not ours, may read a
  /// flag before it sets it.
  bool needsFlags(uint64_t Address) const;
  /// The call that compilers add to a root instruction, to set errno.
  bool callsRoot(const Instruction &Call) const;

  const Image &Binary;
  const Function &Code;
  ControlFlow Graph;
  std::vector<Loop> Forest;
  /// By the index of their block.
  std::vector<std::vector<Instruction>> Blocks;

private:
  void findLiveFlags();

  std::vector<std::optional<unsigned>> Owners;
  std::vector<RegisterSet> LiveFlags;
};

} // namespace loopsmith

#endif

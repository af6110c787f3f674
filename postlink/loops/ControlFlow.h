// The basic blocks of one function.

#ifndef LOOPSMITH_POSTLINK_LOOPS_CONTROLFLOW_H
#define LOOPSMITH_POSTLINK_LOOPS_CONTROLFLOW_H

#include "postlink/isa/Isa.h"

namespace loopsmith {

/// Calls do not end a block, unless they never return.
struct Block {
  uint64_t Begin = 0;
  Step Last;
  llvm::SmallVector<unsigned, 2> Successors, Predecessors;
  /// False for code that no known edge leads to, such as exception handlers.
  /// Its edges into the rest are listed too.
  bool Reachable = true;
  /// Control may leave the function here: a return, a tail call, a call that
  /// never returns, a trap, an unknown jump or bytes that do not decode.
  bool Leaves = false;
  /// Last, or the bytes after it, are no instruction that we know.
  bool EndsUndecodable = false;

  uint64_t end() const { return Last.end(); }
};

struct ControlFlow {
  /// In order of address.
  std::vector<Block> Blocks;
  unsigned Entry = 0;
  /// An indirect jump may go to places in the function that we do not know.
  bool HasUnknownJump = false;

  std::optional<unsigned> blockAt(uint64_t Address) const;
};

/// Blocks is empty for a fragment, or if the first instruction does not decode.
ControlFlow buildControlFlow(const Image &Binary, const Function &Code);

std::vector<Instruction> decodeBlock(const Image &Binary, const Block &Code);

} // namespace loopsmith

#endif

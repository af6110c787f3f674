// Hands the optimizer the trip counts that TripHints.h carries.

#ifndef LOOPSMITH_LLVM_PLUGIN_APPLYHINTS_H
#define LOOPSMITH_LLVM_PLUGIN_APPLYHINTS_H

#include "llvm/IR/PassManager.h"

namespace loopsmith {

/// Marks the loops that were given a count, which is its operand.
inline constexpr char TripHintAttribute[] = "loopsmith.loop_count";

/// Leaves the module as it is unless one of its loops has a hint.
struct ApplyHintsPass : llvm::PassInfoMixin<ApplyHintsPass> {
  llvm::PreservedAnalyses run(llvm::Module &Unit,
                              llvm::ModuleAnalysisManager &);
};

} // namespace loopsmith

#endif

// Counts how often each guard of a patch passes.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_VALIDATE_BRANCHCOUNTS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_VALIDATE_BRANCHCOUNTS_H

#include "assist/optimize/inplace/InPlace.h"

namespace loopsmith::assist {

struct BranchCounts {
  /// By nest: its instances, and then how many took each rewritten branch.
  std::map<size_t, std::vector<uint64_t>> Counts;
  bool SawEnd = true;
};

/// From one run of at most \p MostSeconds. There are none if the program that
/// counts does not build or run.
Expected<BranchCounts> countBranches(InPlace &Timers, const Winners &Rewrites,
                                     double MostSeconds);

} // namespace loopsmith::assist

#endif

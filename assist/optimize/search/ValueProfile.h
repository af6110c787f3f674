// Measures the values of the integers that drive the hot nests.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_VALUEPROFILE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_VALUEPROFILE_H

#include "assist/optimize/evaluate/Bench.h"
#include "assist/optimize/search/HotNests.h"

namespace loopsmith::assist {

/// Builds and runs a version that logs them, and fills in each nest's Samples.
Error profileValues(Bench &Runner, const Workspace &Space,
                    llvm::MutableArrayRef<HotNest> Nests);

} // namespace loopsmith::assist

#endif

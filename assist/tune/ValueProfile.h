// Measures the values of the integers that drive the hot nests.

#ifndef LOOPSMITH_ASSIST_TUNE_VALUEPROFILE_H
#define LOOPSMITH_ASSIST_TUNE_VALUEPROFILE_H

#include "assist/tune/Bench.h"
#include "assist/tune/HotNests.h"

namespace loopsmith::assist {

/// Builds and runs a version that logs them, and fills in each nest's Samples.
Error profileValues(Bench &Runner, const Workspace &Space,
                    llvm::MutableArrayRef<HotNest> Nests);

} // namespace loopsmith::assist

#endif

// Builds that take more than one step: PGO and BOLT.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_BUILDSTEPS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_BUILDSTEPS_H

#include "assist/optimize/evaluate/WholeRuns.h"

namespace loopsmith::assist {

/// Sets Stage::Built. The last change gains the flags that its step leads to.
Error buildStage(Bench &Runner, Stage &Made);

/// How a user does the same, as sentences and commands.
std::vector<std::string> describeStep(StringRef Step, bool IsLlvm);

} // namespace loopsmith::assist

#endif

// Checks the patch of an earlier search on another input, or on changed code.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_VALIDATE_VALIDATOR_H
#define LOOPSMITH_ASSIST_OPTIMIZE_VALIDATE_VALIDATOR_H

#include "analysis/experiment/Validation.h"
#include "assist/optimize/evaluate/OptimizeOptions.h"
#include "assist/optimize/validate/StoredResult.h"

namespace loopsmith::assist {

/// The patch fails if its speedup is shown to be below \p LeastGain. An error
/// means that the check could not be made.
Error validate(OptimizeOptions Options, const StoredResult &Stored,
               double LeastGain, Validation &Result);

} // namespace loopsmith::assist

#endif

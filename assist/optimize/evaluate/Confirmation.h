// Measures the changes that were kept, together and share by share.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_CONFIRMATION_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_CONFIRMATION_H

#include "assist/optimize/evaluate/WholeRuns.h"

namespace loopsmith::assist {

/// As Evaluator::confirm(), by whole runs.
Error confirm(WholeRuns &Whole, ArrayRef<HotNest> Nests, ArrayRef<Change> Kept,
              Optimization &Result, Fates &Into);

} // namespace loopsmith::assist

#endif

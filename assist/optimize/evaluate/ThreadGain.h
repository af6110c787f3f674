// Tells the gain that threads bring from that on one core.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_THREADGAIN_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_THREADGAIN_H

#include "assist/optimize/evaluate/WholeRuns.h"

namespace loopsmith::assist {

/// Fills in \p Result's figures on threads for \p Patch, which starts some and
/// has been confirmed.
Error splitGain(WholeRuns &Whole, ArrayRef<HotNest> Nests,
                ArrayRef<Change> Patch, Optimization &Result);

} // namespace loopsmith::assist

#endif

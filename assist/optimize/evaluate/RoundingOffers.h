// A patch that only makes the compiler fuse other multiplications and additions
// changes results, so it is never kept. It is measured and offered apart.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_ROUNDINGOFFERS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_ROUNDINGOFFERS_H

#include "assist/optimize/evaluate/WholeRuns.h"

namespace loopsmith::assist {

/// Sets WholeRuns::Offer if \p Edits are such a patch, and faster than the
/// original and the offer so far. \p Log gets the verdict, if there is time to
/// find one.
Error considerOffer(WholeRuns &Whole, const EditsByFile &Edits,
                    TriedCandidate &Log);

} // namespace loopsmith::assist

#endif

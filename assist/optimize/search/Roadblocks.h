// Which transformations may get a scalar loop vectorized, by what keeps it
// scalar.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_ROADBLOCKS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_ROADBLOCKS_H

#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// \p Roadblocks are as in TriedCandidate.
bool removesAny(const TransformationKind &Kind,
                ArrayRef<std::string> Roadblocks);
/// Whether a loop that is still scalar after \p Kind has missed its aim.
bool aimsAtVectors(const TransformationKind &Kind);

} // namespace loopsmith::assist

#endif

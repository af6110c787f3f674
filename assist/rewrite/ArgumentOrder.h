// Tells in which order x86-64 code hands its arguments to a minimum or maximum.

#ifndef LOOPSMITH_ASSIST_REWRITE_ARGUMENTORDER_H
#define LOOPSMITH_ASSIST_REWRITE_ARGUMENTORDER_H

#include "assist/rewrite/ObjectFacts.h"
#include "assist/rewrite/ValueFlow.h"

namespace loopsmith::assist {

/// Nothing if the instruction at \p Index selects no floating-point value by
/// its size. The step's chain is left empty.
std::optional<MinMaxStep> readMinMax(const ValueFlow &Values, size_t Index);

} // namespace loopsmith::assist

#endif

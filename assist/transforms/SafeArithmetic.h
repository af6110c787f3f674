// Keeps the integer arithmetic that transformations write from overflowing.
// Each function proves that, or else has the version's guard test it.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_SAFEARITHMETIC_H
#define LOOPSMITH_ASSIST_TRANSFORMS_SAFEARITHMETIC_H

#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// For the heads that are new or have moved.
Error requireSafeHeads(Version &In);

/// For tests in the body of \p Loop that \p Values are not negative.
Error requireSafeTests(Version &In, const Node &Loop,
                       ArrayRef<Polynomial> Values);

/// For computing the subscripts of \p What in every iteration of \p Loop, where
/// the loop itself may do so only in some.
Error requireSafeSubscripts(Version &In, const Node &Loop, const Access &What);

} // namespace loopsmith::assist

#endif

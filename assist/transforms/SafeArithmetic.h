// Keeps the integer arithmetic that transformations write from overflowing.
// Each function proves that, or else has the guard test it.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_SAFEARITHMETIC_H
#define LOOPSMITH_ASSIST_TRANSFORMS_SAFEARITHMETIC_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// For the heads that are new or have moved.
Error requireSafeHeads(Proof &In);

/// Keeps the limits of \p Loop so far from the ends of its type that new code
/// can move them by a few million.
Error requireModestLimits(Proof &In, const Node &Loop);
/// For tests in the body of \p Loop that \p Values are not negative, once it
/// has \p Bounds.
Error requireSafeTests(Proof &In, const Node &Loop, const LoopBounds &Bounds,
                       ArrayRef<Polynomial> Values);

/// For computing the subscripts of \p What in every iteration of \p Loop, where
/// the loop itself may do so only in some.
Error requireSafeSubscripts(Proof &In, const Node &Loop, const Access &What);

} // namespace loopsmith::assist

#endif

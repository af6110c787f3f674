#ifndef LOOPSMITH_ASSIST_TRANSFORMS_VECTORIZE_H
#define LOOPSMITH_ASSIST_TRANSFORMS_VECTORIZE_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// What a compiler may be told about an innermost loop.
Expected<VectorHint> requireVectorizable(Proof &In, const Node &Loop);
/// The same for a loop that is to get a hint of ours, in the place of the
/// user's.
Expected<VectorHint> requireMarkable(Proof &In, const Node &Loop);
/// A hint that only says that the iterations of \p Loop are independent, if
/// that can be proved or tested. It holds for new code that makes the same
/// stores in the same order.
std::optional<VectorHint> independenceOf(Proof &In, const Node &Loop);
/// Fails if \p Mark, a `simd`, could let a compiler reorder the accesses of one
/// iteration.
Error requireOrderUnderSimd(Proof &In, const Node &Loop, const Pragma &Mark);
/// No later step can move the loop.
void attachHint(const Region &Source, Stmt &Loop, const VectorHint &Hint);

} // namespace loopsmith::assist

#endif

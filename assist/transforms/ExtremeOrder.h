// gfortran picks the order of the arguments of MIN and MAX anew for each form
// of a loop. The order shows only if one is a NaN, or two are zeros of
// different signs. So new code looks out for those, and if it meets one the
// loop runs again as it was written:
//
//   r = min(a, b)
//   doubts = ior(doubts, a is neither above r nor has its bits, the same for b)

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_EXTREMEORDER_H
#define LOOPSMITH_ASSIST_TRANSFORMS_EXTREMEORDER_H

#include "assist/transforms/NewCode.h"

namespace loopsmith::assist {

/// Whether \p Code is a minimum or maximum of real numbers.
bool isRealExtreme(const Expr &Code);

/// \p New computes what \p Old does. Returns the
/// statements for its place. That is \p New alone if it has no such function,
/// or if \p Old cannot run twice.
std::vector<Stmt> guardExtremes(NewCode &Code, const Node &Old, Stmt New);

} // namespace loopsmith::assist

#endif

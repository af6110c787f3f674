// A real array that is only ever set to constants is often a mask of zeros and
// ones. Its sum is then exact in any order, so it can be counted in vectors:
//
//   s = sum(mask)
//   ones = the number of ones;  if all others are 0: s = ones;  else: s =
//   sum(mask)

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_MASKSUMS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_MASKSUMS_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Whether \p Code itself has such a sum.
bool hasMaskSum(const Region &Source, const Stmt &Code);
/// Returns whether there were any.
bool countMaskSums(Version &In);

} // namespace loopsmith::assist

#endif

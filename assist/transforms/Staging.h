// Cuts the runs of a loop over lanes into stages, so that the arithmetic is in
// one that a compiler can vectorize:
//
//   gather    t = x[idx[i]];
//   compute   u = t / y[i];
//   commit    f[idx[i]] += u;
//
// A call of a math function gets a stage of its own too. The loop still
// computes the same in each iteration, and only the lanes reorder anything.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_STAGING_H
#define LOOPSMITH_ASSIST_TRANSFORMS_STAGING_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// With \p SplitsMath, also for the functions whose vector forms round
/// differently.
Error stageRuns(Version &In, const Path &Loop, int64_t Width, bool SplitsMath);

/// The call, if \p Code is a stage of its own as in `t = sqrt(t)`. Else null.
const Expr *stagedCallOf(const Stmt &Code);
/// Whether vector forms of \p Code give other last digits.
bool isInexactFunction(const Expr &Code);

} // namespace loopsmith::assist

#endif

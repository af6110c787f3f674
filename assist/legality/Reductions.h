// Recognizes the statements that only combine a value with their target: sums,
// products, counts, minima and maxima.

#ifndef LOOPSMITH_ASSIST_LEGALITY_REDUCTIONS_H
#define LOOPSMITH_ASSIST_LEGALITY_REDUCTIONS_H

#include "assist/legality/Access.h"

namespace loopsmith::assist {

struct Update {
  Access::Combination Combines = Access::Plain;
  /// Any order gives the same bits.
  bool Commutes = false;
};

/// By the expressions that name the target, where it is read and where it is
/// written.
using Updates = std::map<const Expr *, Update>;

/// Adds those of \p Code: `x += y`, `x = max(x, y)`, `if (y > x) x = y` and the
/// like.
void findUpdates(const Stmt &Code, Updates &Into);

} // namespace loopsmith::assist

#endif

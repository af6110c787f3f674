// Recognizes the assignments that only add to or multiply their target.

#ifndef LOOPSMITH_ASSIST_C_UPDATES_H
#define LOOPSMITH_ASSIST_C_UPDATES_H

#include "assist/nest/Nest.h"

namespace clang {
class ASTContext;
class Expr;
} // namespace clang

namespace loopsmith::assist {

struct Update {
  Access::Combination Combines = Access::Plain;
  bool Commutes = false;
  /// In `x = x + y`, the `x` on the right.
  const clang::Expr *Operand = nullptr;
};

/// \p Assignment must be one for which writtenBy() is not null.
Update updateOf(const clang::Expr &Assignment, const clang::ASTContext &AST);

} // namespace loopsmith::assist

#endif

// Finds the C and C++ code that only looks as if it could be copied or moved.

#ifndef LOOPSMITH_ASSIST_C_COPYHAZARDS_H
#define LOOPSMITH_ASSIST_C_COPYHAZARDS_H

#include "assist/c/LowerExpr.h"

namespace loopsmith::assist {

struct CopyContext {
  const CProcedure &Owner;
  const ExprLowering &Values;
  /// The outermost loop around the code, or null.
  const clang::Stmt *Outermost;
};

void addCopyHazards(const CopyContext &At, const clang::Stmt &Own, Stmt &Into);

} // namespace loopsmith::assist

#endif

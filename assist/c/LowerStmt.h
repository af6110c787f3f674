// Turns Clang's statements into typed ones.

#ifndef LOOPSMITH_ASSIST_C_LOWERSTMT_H
#define LOOPSMITH_ASSIST_C_LOWERSTMT_H

#include "assist/c/Lowering.h"

namespace loopsmith::assist {

/// A Scope with all that the function does, a constructor's initializers
/// included.
Stmt lowerBody(const CProcedure &Owner);

/// Without the directives on it, which are read from the file. Null for one
/// that stands alone.
const clang::Stmt *unwrapped(const clang::Stmt *Code);

} // namespace loopsmith::assist

#endif

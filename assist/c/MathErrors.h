// Math functions report failures in `errno`, where the last one stays. So their
// order shows if they can fail in two ways, and the program looks.

#ifndef LOOPSMITH_ASSIST_C_MATHERRORS_H
#define LOOPSMITH_ASSIST_C_MATHERRORS_H

#include "assist/c/Catalogue.h"

namespace loopsmith::assist {

enum MathErrors : unsigned {
  DomainError = 1,
  RangeError = 2,
  EitherError = DomainError | RangeError
};

/// The MathErrors that the pure calls in \p Code may report.
unsigned mathErrorsIn(const clang::Stmt &Code);

/// Who uses `errno`, as "this file" or "'main.c'". Empty if neither \p Unit nor
/// any of \p Sources does.
std::string findErrnoUser(const Catalogue &Unit, ArrayRef<std::string> Sources);

} // namespace loopsmith::assist

#endif

// What a compilation shows of the pointers that a function receives.

#ifndef LOOPSMITH_ASSIST_C_CALLERS_H
#define LOOPSMITH_ASSIST_C_CALLERS_H

#include "assist/c/Catalogue.h"

namespace loopsmith::assist {

/// How a function may come to have one array under two names.
enum class PassedTwice { Never, AsOneType, AsTwoTypes };

/// Looks at the calls of \p Function in \p Unit, and at those of its callers.
PassedTwice findPassedTwice(const Catalogue &Unit,
                            const clang::FunctionDecl &Function);

/// Whether some function casts a pointer to numbers into one to other numbers.
bool castsBetweenNumbers(const Catalogue &Unit);

} // namespace loopsmith::assist

#endif

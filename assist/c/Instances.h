// The test that tells the instances of a template apart.

#ifndef LOOPSMITH_ASSIST_C_INSTANCES_H
#define LOOPSMITH_ASSIST_C_INSTANCES_H

#include "support/Error.h"

#include <string>

namespace clang {
class FunctionDecl;
} // namespace clang

namespace loopsmith::assist {

/// A constant expression, valid in the body of \p Pattern, that holds only in
/// \p Instance: `__is_same(T, double) && N == 4`.
Expected<std::string> testForInstance(const clang::FunctionDecl &Pattern,
                                      const clang::FunctionDecl &Instance);

} // namespace loopsmith::assist

#endif

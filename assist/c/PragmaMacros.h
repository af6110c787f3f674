// A build that preprocesses its sources twice can hide a pragma in a macro.
// Clang preprocesses once, so it is given the operator that means the same:
//
//     #define SHARED #pragma omp for   =>   #define SHARED _Pragma("omp for")

#ifndef LOOPSMITH_ASSIST_C_PRAGMAMACROS_H
#define LOOPSMITH_ASSIST_C_PRAGMAMACROS_H

namespace clang {
class Preprocessor;
} // namespace clang

namespace loopsmith::assist {

void acceptPragmaMacros(clang::Preprocessor &Macros);

} // namespace loopsmith::assist

#endif

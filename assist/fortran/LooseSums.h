// The loops whose real sums a directive lets the compiler reorder. Whether and
// how it does depends on all the code that it inlines into such a loop, and on
// what it knows where the loop is inlined.

#ifndef LOOPSMITH_ASSIST_FORTRAN_LOOSESUMS_H
#define LOOPSMITH_ASSIST_FORTRAN_LOOSESUMS_H

#include "assist/fortran/Values.h"

namespace loopsmith::assist::fortran {

/// Notes in \p Model those of the file that run the nest, or that it runs.
void findLooseSums(const NestContext &Context, Nest &Model);

} // namespace loopsmith::assist::fortran

#endif

// Where an expression calls one function twice, gfortran computes the call in a
// BLOCK around the statement. If that is a loop under an OpenMP directive, it
// then crashes. So such a limit gets a name before the directive:
//
//   associate (i_start => size(a) + 1 - mod(size(a), 4))
//     !$omp do
//     do i = i_start, size(a)

#ifndef LOOPSMITH_ASSIST_FORTRAN_REPEATEDCALLS_H
#define LOOPSMITH_ASSIST_FORTRAN_REPEATEDCALLS_H

#include "assist/fortran/FortranDialect.h"

namespace loopsmith::assist::fortran {

/// For the new limits below \p Top, which is about to be printed.
void nameRepeatedCalls(Stmt &Top, const FortranDialect &Language,
                       const Manner &Style);

} // namespace loopsmith::assist::fortran

#endif

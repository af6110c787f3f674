// An assignment to an array or a section, as the loops that it stands for:
//
//   a(1:n,j) = b(2:n+1) * s      do i1 = 1, n;  a(i1,j) = b(i1 + 1) * s

#ifndef LOOPSMITH_ASSIST_FORTRAN_ARRAYSYNTAX_H
#define LOOPSMITH_ASSIST_FORTRAN_ARRAYSYNTAX_H

#include "assist/fortran/Dialect.h"
#include "assist/fortran/Effects.h"

namespace loopsmith::assist::fortran {

bool isArrayAssignment(const Tree &Statement);

/// Fails with the reason, to follow "the loop on line 9 ", and may then have
/// left symbols and uses that no node has.
Expected<Node> expandArrayAssignment(EffectState &State, const Dialect &Style,
                                     const Tree &Statement, Span Whole);

} // namespace loopsmith::assist::fortran

#endif

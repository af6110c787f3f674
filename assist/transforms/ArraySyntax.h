// Writes Fortran's array statements as loops:
//
//   where (m(1:n)) a(1:n) = b(2:n+1)      do i = 1, n; if (m(i)) a(i) = b(i+1)
//   s = sum(a * b)                        t = 0; do i: t = t + a(i)*b(i); s = t

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_ARRAYSYNTAX_H
#define LOOPSMITH_ASSIST_TRANSFORMS_ARRAYSYNTAX_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Leaves a loop as it is. The loop that it makes takes the statement's place,
/// so one that needs code around it fails.
Error expandArrayStatement(Version &In, const Path &Where);
/// For each statement with the id \p Loop.
Error expandArrayStatements(Version &In, LoopId Loop);
/// For all that can be, below \p Where. Returns whether there were any.
bool expandArrayStatementsIn(Version &In, const Path &Where);

} // namespace loopsmith::assist

#endif

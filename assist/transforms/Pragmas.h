// Keeps the user's directives true after a transformation. A copy of a loop has
// the pragmas of the original, and those of a loop that has changed are proved
// again on the new code:
//
// - A hint or `simd` that cannot be proved is dropped.
// - A loop that threads share must be parallel, or the step is refused. It gets
//   barriers where other code may have relied on which thread runs an
//   iteration.
// - Each variable that was a thread's own, and each new one, is made private.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_PRAGMAS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_PRAGMAS_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

Error settlePragmas(Version &In);
/// Fails if \p Loop needs the private variables of \p Mark.
Error requireDroppable(const Proof &In, const Node &Loop, const Pragma &Mark);
/// Names the new variables inside each shared Fortran loop as private. They are
/// so anyway, but flang 22 crashes if two BLOCKs of a team have the same one.
void listNewVariables(Version &In);
/// Adds a clause such as `private(t)` to \p Mark.
void addClause(const Region &Source, Pragma &Mark, Clause New);

} // namespace loopsmith::assist

#endif

// Scalar expansion: `sum` becomes `sum_each[j]`, so that the statements that
// share it can go to different loops.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_EXPANSION_H
#define LOOPSMITH_ASSIST_TRANSFORMS_EXPANSION_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Expands the scalars that pass between the statements of the loop at \p Where
/// within one iteration, if it can. The body keeps its statements and their
/// places, and \p Where follows the loop.
bool expandScalars(Version &In, Path &Where);
/// Allocates the version's heap arrays before it and frees them after it. If
/// one cannot be had, the original loops run. No step may follow this.
void allocateArrays(Version &In);
/// Removes the declarations that hold the place of \p Array, which is one of
/// Version::HeapArrays. Returns whether \p Top had any.
bool dropPlaceholder(Stmt &Top, const Variable &Array);

} // namespace loopsmith::assist

#endif

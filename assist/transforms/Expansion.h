// Scalar expansion: `sum` becomes `sum_each[j]`, so that the statements that
// share it can go to different loops.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_EXPANSION_H
#define LOOPSMITH_ASSIST_TRANSFORMS_EXPANSION_H

#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// Expands the scalars that pass between the nodes of \p Loop's body within one
/// iteration, where it can. Returns the declarations that must precede the
/// loop.
std::vector<Node> expandScalars(Version &In, Node &Loop);

/// Allocates the version's heap arrays before it and frees them after it. If
/// one cannot be had, the original loops run. No step may follow this.
void allocateArrays(Version &In);

} // namespace loopsmith::assist

#endif

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_DISTRIBUTE_H
#define LOOPSMITH_ASSIST_TRANSFORMS_DISTRIBUTE_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Splits the loop at \p Outer so that its statement \p Inner gets a copy to
/// itself, with only preparations before it. Leaves \p Outer at that copy.
Error isolate(Version &In, Path &Outer, size_t Inner);

} // namespace loopsmith::assist

#endif

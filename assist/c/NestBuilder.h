// Converts a loop of Clang's tree into a nest.

#ifndef LOOPSMITH_ASSIST_C_NESTBUILDER_H
#define LOOPSMITH_ASSIST_C_NESTBUILDER_H

#include "assist/c/Effects.h"

namespace loopsmith::assist {

/// The root of the nest, whose text must have a span.
Node buildNodes(EffectState &State);

} // namespace loopsmith::assist

#endif

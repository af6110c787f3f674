// Converts a loop of Clang's tree into a nest.

#ifndef LOOPSMITH_ASSIST_C_NESTBUILDER_H
#define LOOPSMITH_ASSIST_C_NESTBUILDER_H

#include "assist/c/CNest.h"
#include "assist/c/Effects.h"

namespace loopsmith::assist {

/// The root of the nest, each of whose statements must have a span.
Node buildNodes(EffectState &State, std::vector<ShortHead> &Shorthands);

} // namespace loopsmith::assist

#endif

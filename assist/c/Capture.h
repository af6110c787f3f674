// Finds what a nest takes from its function, and how to declare each as a
// parameter in the user's own spelling.

#ifndef LOOPSMITH_ASSIST_C_CAPTURE_H
#define LOOPSMITH_ASSIST_C_CAPTURE_H

#include "assist/c/CNest.h"
#include "assist/c/Effects.h"

namespace loopsmith::assist {

/// \p State is that of a nest whose nodes are built.
Outlining planOutlining(EffectState &State);

} // namespace loopsmith::assist

#endif

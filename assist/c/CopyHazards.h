// Expressions that only look as if they could be copied or moved.

#ifndef LOOPSMITH_ASSIST_C_COPYHAZARDS_H
#define LOOPSMITH_ASSIST_C_COPYHAZARDS_H

#include "assist/c/Effects.h"

namespace loopsmith::assist {

/// Looks at \p Code itself, not at its parts.
std::optional<Hazard> copyHazardOf(const EffectState &State,
                                   const clang::Stmt &Code);

} // namespace loopsmith::assist

#endif

// Puts the statements of a procedure in the place of a call to it, so that a
// transformation can change them with the loop around them.
//
//   call scale(a(1,i), s)        do m = 1, 5;  a(m,i) = a(m,i) * s

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_CALLEEBODIES_H
#define LOOPSMITH_ASSIST_TRANSFORMS_CALLEEBODIES_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// For each call at or below \p Where that is a statement of its own. Fails if
/// one cannot be replaced.
Error expandCalls(Version &In, const Path &Where);

} // namespace loopsmith::assist

#endif

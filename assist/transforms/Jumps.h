// Turns `continue` and CYCLE into branches, so that a copy of a loop's body can
// be followed by more code:
//
//   if (a[i] < 0) continue;  b[i] = 1;
//   if (!(a[i] < 0)) { b[i] = 1; }

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_JUMPS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_JUMPS_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Fails if something in the loop at \p Where would still skip the rest of an
/// iteration.
Error removeSkips(Version &In, const Path &Where);

} // namespace loopsmith::assist

#endif

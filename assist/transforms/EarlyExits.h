// Lets a loop with a `break` or an EXIT be unrolled. Each jump first becomes a
// note of where it happened, and is put back once the loop has been unrolled:
//
//   stopped = 0;
//   for (i = 0; i < n - 1; i += 2) {
//     if (a[i] < 0)     { stopped_at = i;     stopped = 1; break; }
//     if (a[i + 1] < 0) { stopped_at = i + 1; stopped = 1; break; }
//   }
//   if (stopped) i = stopped_at; else the loop for the rest

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_EARLYEXITS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_EARLYEXITS_H

#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// \p Unrolling must keep the order of the iterations, and leave a main loop
/// and perhaps one for the rest.
Error runWithExits(Transformation &Unrolling, Version &In, const Path &Where);

} // namespace loopsmith::assist

#endif

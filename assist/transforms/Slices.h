// Cuts a region that runs for long into pieces that can be timed one by one.
//
//   for (i = 0; i < n; i++) S(i);
//   for (i = first; i <= last; i++) S(i);
//
// The slices of a loop, one after the other, do what the loop does. No patch
// has them.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_SLICES_H
#define LOOPSMITH_ASSIST_TRANSFORMS_SLICES_H

#include "assist/legality/Harness.h"

namespace loopsmith::assist {

/// \p Number makes the names of the new limits unique in the file.
Expected<SlicedLoop> sliceOuterLoop(const Region &Source, unsigned Number);

} // namespace loopsmith::assist

#endif

// Keeps the last values of loop variables that are read after their loops.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_COUNTERS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_COUNTERS_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Makes sure that reordering \p Top leaves the same values in its loop
/// variables, where later code reads them. The loops down to \p Inner may
/// change places.
Error requireSameFinalCounters(Proof &In, const Node &Top, const Node &Inner);
/// Makes sure that nothing reads the value that \p Loop leaves in its variable,
/// or that it will be restored.
Error requireDeadCounter(Proof &In, const Node &Loop);
/// If a proof has asked for it, ends the version with the original's loop
/// heads, which set the variables again. No step may follow this.
void restoreCounters(Version &In);

} // namespace loopsmith::assist

#endif

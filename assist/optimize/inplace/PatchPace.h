// Times a patch on the start of the run, where whole runs are too long for
// that.
//
// A harness can mislead. Its function may grow too large to be inlined, so that
// a rewrite only wins back what the harness has lost. And a nest's gain may
// shorten the waits of other ranks. So the original and the patch are built
// once more, with nothing added but a count of one nest's instances, and take
// turns.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_PATCHPACE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_PATCHPACE_H

#include "assist/optimize/inplace/InPlace.h"

namespace loopsmith::assist {

/// About how long checkPace takes. 0 if no nest runs often enough for it.
double paceSeconds(const InPlace &Timers);

/// Corrects the projected gain of \p Patch, or makes \p Fate Unconfirmed. Gives
/// the instances that the new figure was timed on, or nothing if the old one
/// stays.
Expected<std::string> checkPace(InPlace &Timers, Change &Patch,
                                TriedCandidate &Fate);

} // namespace loopsmith::assist

#endif

// The ways in which a team can make the updates that several iterations make to
// the same memory.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_SHAREDUPDATES_H
#define LOOPSMITH_ASSIST_TRANSFORMS_SHAREDUPDATES_H

#include "assist/transforms/Team.h"

namespace loopsmith::assist {

/// Each thread stores its operands, and the threads take turns to apply them in
/// the original order. So nothing rounds differently.
Error updateInOrder(Team &Threads, ArrayRef<SharedUpdates> Updates);
/// For minima and maxima whose arguments the compiler may swap. That shows only
/// for a NaN or a zero, and then the loop runs again. Fails unless it can: \p
/// Shared are its accesses to shared memory, and \p All their updates.
Error updateExtremes(Team &Threads, ArrayRef<Site> Shared,
                     ArrayRef<SharedUpdates> All);
/// Whether \p Updates are such.
bool areFreeExtremes(const Region &Source, const SharedUpdates &Updates);
/// These two change the order.
Error updateAtomically(Team &Threads, const SharedUpdates &Updates);
Error updateCopies(Team &Threads, const SharedUpdates &Updates);

} // namespace loopsmith::assist

#endif

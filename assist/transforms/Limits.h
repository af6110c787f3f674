// Gives loops new limits, and the heads that go with them.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_LIMITS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_LIMITS_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Loops, each in the body of the one before.
using Band = std::vector<const Node *>;

/// Makes sure that \p Loop runs exactly within its limits, so that a head can
/// be written from them.
Error requireExactLimits(Proof &In, const Node &Loop);
/// The same for the symbols of new limits.
Error requireSteadyLimits(Proof &In, const LoopBounds &Bounds);
/// Fails unless \p Factor steps of \p Loop fit the 32 bits of a plain literal.
Error requireShortStep(const Node &Loop, int64_t Factor);
/// The id of the loop over the strips of the loop \p Id.
LoopId stripsOf(LoopId Id);
/// How often \p Loop iterates, if the guard settles that.
std::optional<int64_t> constantTrips(const Proof &In, const Node &Loop);
/// Writes the head of \p Loop from \p Bounds.
void setLimits(const Proof &In, Stmt &Loop, LoopBounds Bounds);
/// The limits that each of \p Loops needs in \p NewOrder. They differ from its
/// own where those use the variable of a loop that is to be inside it.
Expected<std::vector<LoopBounds>> limitsInOrder(Proof &In, const Band &Loops,
                                                ArrayRef<unsigned> NewOrder);

} // namespace loopsmith::assist

#endif

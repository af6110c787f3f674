// Gives loops new limits, and the heads that go with them.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_LIMITS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_LIMITS_H

#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// Makes sure that \p Loop runs exactly within its limits, so that a head can
/// be written from them.
Error requireExactLimits(Version &In, const Node &Loop);

/// Fails unless \p Factor steps of \p Loop fit the 32 bits of a plain literal.
Error requireShortStep(const Node &Loop, int64_t Factor);

/// How often \p Loop iterates, if the version's guard settles that.
std::optional<int64_t> constantTrips(const Version &In, const Node &Loop);

/// Writes the head of \p Loop from its control.
void respellHead(const Version &In, Node &Loop);

/// Where a loop's limits use the variable of one that \p NewOrder puts inside
/// it, gives both the limits that they need in that order.
Error restateLimits(Version &In, ArrayRef<Node *> Loops,
                    ArrayRef<unsigned> NewOrder);

} // namespace loopsmith::assist

#endif

// Ranks the orders of a nest's loops by how they would walk through memory.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_LOOPORDERS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_LOOPORDERS_H

#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// Loops, each directly inside the one before, down to an innermost one.
using LoopPath = std::vector<const Node *>;

/// Empty unless \p Loop is innermost, where a loop so short that the compiler
/// unrolls it counts as straight code; and if the region is too large to
/// reorder.
LoopPath pathTo(const Proof &In, const Node &Loop);

/// Interchanges that promise to be better for the innermost \p Loop.
std::vector<Proposal> proposeOrders(const Proof &In, const Node &Loop,
                                    const RegionProfile &Seen);

} // namespace loopsmith::assist

#endif

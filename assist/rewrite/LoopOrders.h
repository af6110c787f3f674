// Ranks the orders of a nest's loops by how they would walk through memory.

#ifndef LOOPSMITH_ASSIST_REWRITE_LOOPORDERS_H
#define LOOPSMITH_ASSIST_REWRITE_LOOPORDERS_H

#include "assist/rewrite/HotNest.h"
#include "assist/transforms/Steps.h"

namespace loopsmith::assist {

/// Loops, each directly inside the one before, down to an innermost one.
using HotPath = std::vector<const Node *>;

/// A loop so short that the compiler unrolls it counts as straight code.
std::vector<HotPath> findHotPaths(const HotNest &Hot, const Version &In);

/// Interchanges that promise to be better, best first. They may be illegal.
std::vector<Step> proposeOrders(const HotNest &Hot, const Version &In,
                                const HotPath &Path);

} // namespace loopsmith::assist

#endif

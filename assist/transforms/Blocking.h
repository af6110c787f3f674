// Unroll-and-jam factors and tile sizes, from models of registers, pipelines
// and caches. The models only rank; timing decides.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_BLOCKING_H
#define LOOPSMITH_ASSIST_TRANSFORMS_BLOCKING_H

#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// Each is for the loops around an innermost \p Loop.
std::vector<Proposal> proposeJams(const Proof &In, const Node &Loop,
                                  const RegionProfile &Seen);
/// These two give nothing if the data that is used again fits the caches. Only
/// the second leaves the outer loops as they can be jammed.
std::vector<Proposal> proposeTiles(const Proof &In, const Node &Loop,
                                   const RegionProfile &Seen);
std::vector<Proposal> proposeInnerTiles(const Proof &In, const Node &Loop,
                                        const RegionProfile &Seen);

} // namespace loopsmith::assist

#endif

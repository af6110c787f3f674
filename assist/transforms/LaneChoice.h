// Which loops are worth running in lanes, and in how many.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_LANECHOICE_H
#define LOOPSMITH_ASSIST_TRANSFORMS_LANECHOICE_H

#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

std::vector<Proposal> proposeLanes(const Proof &In, const Node &Loop,
                                   const RegionProfile &Seen);
std::vector<Proposal> proposeVectorMath(const Proof &In, const Node &Loop,
                                        const RegionProfile &Seen);

} // namespace loopsmith::assist

#endif

// Keeps new code that has a cost of its own from running on tiny data.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_MINTRIPS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_MINTRIPS_H

#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// A `min_trips` for \p Outer that asks for up to \p Wanted iterations, and
/// that half of each measured size would pass. Absent if there is none.
std::optional<Step> proposeMinTrips(const Proof &In, const Node &Outer,
                                    const RegionProfile &Seen, int64_t Wanted);

} // namespace loopsmith::assist

#endif

// How often a loop was entered, and how often it went round.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_TRIPCOUNTS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_TRIPCOUNTS_H

#include <cstdint>

namespace loopsmith {

/// An instance is one passage from the loop's entry to an exit. The other
/// fields mean nothing if there was none.
struct TripCounts {
  uint64_t Instances = 0, Min = 0, Max = 0, Total = 0;

  double mean() const { return static_cast<double>(Total) / Instances; }
  TripCounts times(unsigned Factor) const {
    return {Instances, Min * Factor, Max * Factor, Total * Factor};
  }
};

} // namespace loopsmith

#endif

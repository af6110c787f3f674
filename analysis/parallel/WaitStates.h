// The time that ranks spend waiting for each other, by pattern and call site.

#ifndef LOOPSMITH_ANALYSIS_PARALLEL_WAITSTATES_H
#define LOOPSMITH_ANALYSIS_PARALLEL_WAITSTATES_H

#include "analysis/parallel/ClockOffsets.h"

namespace loopsmith {

struct WaitSum {
  double Seconds = 0;
  uint64_t Instances = 0;
  /// Seconds by the rank that waited, and by the rank and site waited for.
  std::map<unsigned, double> ByRank, ByLateRank, ByLateSite;
};

/// By site, as in RankTrace::Sites, and by rule.
using WaitSums = std::map<std::pair<unsigned, StringRef>, WaitSum>;

struct TracedJob {
  ReplayResult Replayed;
  /// Summed over the ranks, from the end of the start delay.
  double Seconds = 0;
};

/// \p Ranks are all of one job. Their waits are added to \p Sums.
TracedJob findWaitStates(ArrayRef<RankTrace> Ranks, const ClockOffsets &Clocks,
                         WaitSums &Sums);

} // namespace loopsmith

#endif

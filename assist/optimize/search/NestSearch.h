// Looks for the fastest form of every hot nest, all at once.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_NESTSEARCH_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_NESTSEARCH_H

#include "assist/optimize/evaluate/Evaluator.h"
#include "assist/optimize/search/NestPlan.h"

namespace loopsmith::assist {

struct NestJob {
  ArrayRef<HotNest> Nests;
  /// For each nest.
  std::vector<NestOrders> Orders;
  /// Sampled runs of the original.
  ArrayRef<LineProfile> Profiles;
  /// The seconds that it should take, with its trial.
  double Allowance = 0;
};

struct NestOutcome {
  std::vector<TriedNest> Log;
  bool RanOutOfTime = false;
  /// The nests whose absence the output does not notice.
  std::set<size_t> Unobserved;
};

/// \p Eval must have kept no change yet. \p Into is filled even on an error.
Error searchNests(Evaluator &Eval, const NestJob &Job, NestOutcome &Into);

} // namespace loopsmith::assist

#endif

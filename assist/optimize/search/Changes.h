// From the findings' remedies to what the search tries.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_CHANGES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_CHANGES_H

#include "assist/optimize/search/Beam.h"

namespace loopsmith::assist {

/// A remedy that is no chain on one nest.
struct PlannedRemedy {
  Change What;
  /// If its verdict is NotTried, it is ruled out.
  TriedChange Log;
};

struct Agenda {
  /// For each hot nest.
  std::vector<NestOrders> Orders;
  std::vector<PlannedRemedy> Remedies;
};

/// The workspace's sources must be the original ones.
Agenda makeAgenda(const Bench &Runner, const Experiment &Run,
                  ArrayRef<HotNest> Nests);

} // namespace loopsmith::assist

#endif

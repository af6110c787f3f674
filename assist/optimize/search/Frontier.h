// Trades the length of a patch against its gain.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_FRONTIER_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_FRONTIER_H

#include "assist/optimize/evaluate/Evaluator.h"

namespace loopsmith::assist {

/// At most one candidate for each nest.
struct Selection {
  Winners Chosen;
  /// The sum of their Lines, and the share of the run that they save.
  size_t Lines = 0;
  double Saving = 0;
};

/// The share of the run that \p Gain on \p Hot saves.
double savingOf(const HotNest &Hot, double Gain);

/// The selections from \p Options, which are by nest, that no shorter one saves
/// as much as. The shortest comes first, and is empty.
std::vector<Selection>
frontierOf(ArrayRef<HotNest> Nests,
           const std::map<size_t, std::vector<Candidate *>> &Options);

} // namespace loopsmith::assist

#endif

// Looks for the fastest form of one nest, on top of the changes kept so far.

#ifndef LOOPSMITH_ASSIST_TUNE_NESTSEARCH_H
#define LOOPSMITH_ASSIST_TUNE_NESTSEARCH_H

#include "assist/tune/Bench.h"
#include "assist/tune/HotNests.h"

namespace loopsmith::assist {

/// The best program so far.
struct Incumbent {
  EditsByFile Edits;
  /// Absent while it is the original.
  std::optional<Build> Built;
  double Seconds = 0;
  /// The most rounds that any of its changes needed to win.
  unsigned Rounds = 0;
};

enum class SearchEnd {
  Finished,
  OutOfTime,
  /// The output is the same without the nest, so it can vouch for no change.
  Unobserved
};

/// Plans to end with \p Reserve seconds of the budget left, and starts no new
/// candidate after \p Allowance seconds. Updates \p Best if one wins.
Expected<SearchEnd> searchNest(Bench &Runner, const OptimizeOptions &Options,
                               const HotNest &Hot, double Allowance,
                               double Reserve, Incumbent &Best, TriedNest &Log);

} // namespace loopsmith::assist

#endif

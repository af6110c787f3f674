// One time for ranks whose nodes have different clocks.

#ifndef LOOPSMITH_ANALYSIS_PARALLEL_CLOCKOFFSETS_H
#define LOOPSMITH_ANALYSIS_PARALLEL_CLOCKOFFSETS_H

#include "analysis/parallel/TraceReplay.h"

#include <map>

namespace loopsmith {

/// The offsets come from the program's own messages. The first guess is each
/// node's time of day, or, if the ranks would then leave MPI_Init far apart,
/// that they left it together. Then, in each stretch of the run, clocks are
/// moved just so far that nothing arrives before it was sent and no rank leaves
/// a barrier before all have entered. That also follows their drift.
class ClockOffsets {
public:
  /// The common time is about that of the first rank's clock.
  explicit ClockOffsets(ArrayRef<RankTrace> Ranks);

  Instant toCommonTime(unsigned Clock, Instant Time) const;
  /// The shortest round trip to another clock, which bounds the error of the
  /// offset between the two.
  std::optional<Instant> uncertainty(unsigned Clock) const;

private:
  class Observer;
  size_t stretchOf(Instant Guessed) const;

  std::map<unsigned, Instant> Guesses, RoundTrips;
  Instant Start = 0;
  /// What is added to the guesses, by stretch and clock.
  std::vector<std::map<unsigned, Instant>> Corrections;
};

} // namespace loopsmith

#endif

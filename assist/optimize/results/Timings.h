// Tells timings and other circumstances of a run from its results.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TIMINGS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TIMINGS_H

#include "assist/optimize/results/Labels.h"
#include "assist/optimize/results/Variations.h"

namespace loopsmith::results {

/// Several runs may agree on a timing that has no more digits than this.
inline constexpr unsigned CoarseDigits = 2;

/// What the runs of the original have been like.
struct History {
  unsigned Runs = 1;
  bool HasSlowRun = false;
  /// Some value moved, so the program reads the clocks that were slowed.
  bool SlowClockWorks = false;

  void add(bool SlowClock) {
    ++Runs;
    HasSlowRun |= SlowClock;
  }
};

/// The slow clock moved it by about its factor, or by the inverse, and further
/// than ordinary runs do.
bool movesWithClock(const Variation &Seen);

/// It varies by more than rounding explains.
bool variesGrossly(const Variation &Seen);

/// Whether a number that varies is no result.
bool isIncidental(const Variation &Seen, Label Kind, const History &Past);

/// Whether a number that never varied is no result. A timing can be so small or
/// so coarse that all runs agree on it.
bool isIncidental(double Value, unsigned Digits, Label Kind,
                  const History &Past);

} // namespace loopsmith::results

#endif

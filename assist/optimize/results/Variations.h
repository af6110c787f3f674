// The values that vary between runs of the original, and how far they may go.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_VARIATIONS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_VARIATIONS_H

#include "support/Error.h"

#include <cmath>
#include <vector>

namespace loopsmith::results {

/// NaN stands for every value that is not finite.
struct Variation {
  /// The value's place in its output.
  uint64_t Index = 0;
  /// Over the ordinary runs.
  double Low = 0, High = 0;
  /// In the run with slow clocks; without such a run, in the first.
  double Slow = 0;
  /// The worth of the last digit or bit.
  double Step = 0;

  static Variation constant(uint64_t Index, double Value, double Step);
  void include(double Value, bool SlowClock);

  double lowest() const { return std::fmin(Low, Slow); }
  double highest() const { return std::fmax(High, Slow); }
  double spread() const { return std::fmax(highest() - lowest(), 0); }
  double magnitude() const {
    return std::fmax(std::abs(lowest()), std::abs(highest()));
  }
};

/// Adds what one more run showed. Both lists are sorted by their indices.
void mergeVariations(std::vector<Variation> &Known, ArrayRef<Variation> New,
                     bool SlowClock);

const Variation *findVariation(ArrayRef<Variation> Known, uint64_t Index);

/// How far beyond its range in \p Runs runs a correct program may take \p
/// Value.
/// \p Column has the results that vary in the same column or dataset.
double marginOf(const Variation &Value, ArrayRef<Variation> Column,
                unsigned Runs);

/// How far \p Value lies outside of the range of \p Seen, widened by \p Margin.
double distanceFrom(const Variation &Seen, double Margin, double Value);

} // namespace loopsmith::results

#endif

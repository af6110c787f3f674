// A ratio of run times, with its uncertainty.

#ifndef LOOPSMITH_ANALYSIS_STATISTICS_SPEEDUP_H
#define LOOPSMITH_ANALYSIS_STATISTICS_SPEEDUP_H

#include "support/Error.h"

#include <vector>

namespace loopsmith {

enum class Confidence { Percent95, Percent99 };

struct Speedup {
  double Ratio = 1, Low = 0, High = 0;
  unsigned Pairs = 0;
};

/// The geometric mean of Before[I] / After[I], with Student's interval. The two
/// of a pair must have run close together, and there must be two pairs or more.
Speedup pairedSpeedup(ArrayRef<double> Before, ArrayRef<double> After,
                      Confidence Level = Confidence::Percent95);

/// The same for two samples of two or more that are not paired, with Welch's
/// interval. Pairs is the size of the smaller.
Speedup unpairedSpeedup(ArrayRef<double> Before, ArrayRef<double> After,
                        Confidence Level = Confidence::Percent95);

/// The ratio of the sums, for pairs that differ in size. The interval is the
/// jackknife's, over blocks of neighbouring pairs, since noise comes in spells.
Speedup totalSpeedup(ArrayRef<double> Before, ArrayRef<double> After,
                     Confidence Level = Confidence::Percent95);

/// One gain on top of another, measured apart.
Speedup operator*(const Speedup &A, const Speedup &B);

/// For JsonFields.h.
template <typename IO> void describe(IO &Fields, Speedup &Gain) {
  Fields.field("ratio", Gain.Ratio);
  Fields.ifKnown("low", Gain.Low);
  Fields.ifKnown("high", Gain.High);
  Fields.field("pairs", Gain.Pairs);
}

} // namespace loopsmith

#endif

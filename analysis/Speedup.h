// A ratio of run times, with its uncertainty.

#ifndef LOOPSMITH_ANALYSIS_SPEEDUP_H
#define LOOPSMITH_ANALYSIS_SPEEDUP_H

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

double median(std::vector<double> Values);

} // namespace loopsmith

#endif

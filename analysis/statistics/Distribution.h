// What repeated measurements of one time look like.

#ifndef LOOPSMITH_ANALYSIS_STATISTICS_DISTRIBUTION_H
#define LOOPSMITH_ANALYSIS_STATISTICS_DISTRIBUTION_H

#include "support/Error.h"

#include <vector>

namespace loopsmith {

/// \p Values must not be empty.
double median(std::vector<double> Values);

struct Distribution {
  double Min = 0, Mean = 0, Median = 0, Max = 0, Deviation = 0;
  /// Eleven values, from the minimum to the maximum.
  std::vector<double> Deciles;
};

/// \p Values must not be empty.
Distribution describeValues(ArrayRef<double> Values);

struct HistogramBin {
  double From = 0, To = 0;
  unsigned Count = 0;
};

std::vector<HistogramBin> makeHistogram(ArrayRef<double> Values);

double covariance(ArrayRef<double> A, ArrayRef<double> B);

struct Variation {
  /// "steady", "outliers", "two-modes", "drift", "scatter", or "unknown" for
  /// too few values.
  std::string Kind = "unknown";
  /// The usual value and that of the outliers; the two modes; or the start and
  /// the end of the drift.
  double From = 0, To = 0;
  /// The indices of the outliers, or of the values in the upper mode.
  std::vector<unsigned> Members = {};
};

/// \p Values are positive, and in the order in which they were measured.
Variation classifyVariation(ArrayRef<double> Values);

} // namespace loopsmith

#endif

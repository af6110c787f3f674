// How much the time of a program varies from run to run, and where.

#ifndef LOOPSMITH_ANALYSIS_STUDIES_STABILITY_H
#define LOOPSMITH_ANALYSIS_STUDIES_STABILITY_H

#include "analysis/statistics/Distribution.h"
#include "analysis/studies/Matching.h"
#include "analysis/studies/Series.h"

namespace loopsmith {

/// A function, a loop, or a kind of time that is neither, such as "[kernel]".
struct VaryingPart {
  std::string Function, Category, File;
  unsigned Line = 0;
  /// In each run: that of the slowest thread, with a function's sleep.
  std::vector<double> Seconds;
  Distribution Spread;
  /// In a mean run.
  uint64_t Samples = 0;
  /// Its covariance with the elapsed time, over that one's variance.
  double VarianceShare = 0;
};

struct StabilityStudy {
  Series Done;
  std::vector<double> Seconds;
  Distribution Spread;
  std::vector<HistogramBin> Histogram;
  Variation Shape;
  /// By falling VarianceShare.
  std::vector<VaryingPart> Functions, Loops;
  /// So many of Functions explain the variation. None do if the program is
  /// steady, or if all vary in step, as under a machine whose speed changes.
  unsigned Causes = 0;
  bool VariesInStep = false;
  std::vector<std::string> Warnings;
};

StabilityStudy studyStability(const Series &Done, ArrayRef<Experiment> Runs);

} // namespace loopsmith

#endif

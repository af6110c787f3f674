// An experiment by source loop, for what acts on the sources.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_SOURCELOOPS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_SOURCELOOPS_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// The innermost machine loops that were made from one loop of the user's.
struct MeasuredSourceLoop {
  /// The one with the most samples.
  const MeasuredLoop *Hottest = nullptr;
  double Coverage = 0;
  /// In source iterations. The extremes are known only if one machine loop did
  /// all the work.
  std::optional<double> MeanTrips;
  std::optional<uint64_t> FewestTrips, MostTrips;
};

/// The hottest first.
std::vector<MeasuredSourceLoop> sourceLoopsOf(const Experiment &Run);

struct StaleSource {
  std::string File;
  unsigned Line = 1;
  /// Completes "the file ...".
  std::string How;
};

/// The first of the files with \p Loops that is no longer what was measured.
std::optional<StaleSource> findStaleSource(const Experiment &Run,
                                           ArrayRef<MeasuredSourceLoop> Loops);

} // namespace loopsmith

#endif

// An experiment by source loop, for what acts on the sources.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_SOURCELOOPS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_SOURCELOOPS_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// In source iterations. Each is absent if the machine loops leave it open.
struct SourceLoopTrips {
  std::optional<double> Mean;
  std::optional<uint64_t> Fewest, Most;
};

/// \p Ids are all the machine loops that were made from one source loop.
SourceLoopTrips findSourceTrips(const Experiment &Run, ArrayRef<unsigned> Ids);

/// The innermost machine loops that were made from one loop of the user's.
struct MeasuredSourceLoop {
  /// The one with the most samples.
  const MeasuredLoop *Hottest = nullptr;
  double Coverage = 0;
  SourceLoopTrips Trips;
};

/// The hottest first.
std::vector<MeasuredSourceLoop> sourceLoopsOf(const Experiment &Run);

struct StaleSource {
  std::string File;
  unsigned Line = 1;
  /// Completes "the file ...".
  std::string How;
};

/// Completes "the file ...", if \p File is no longer what was measured.
const char *whyStale(const Experiment &Run, const std::string &File);

/// The first of the files with \p Loops that is no longer what was measured.
std::optional<StaleSource> findStaleSource(const Experiment &Run,
                                           ArrayRef<MeasuredSourceLoop> Loops);

} // namespace loopsmith

#endif

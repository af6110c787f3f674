// One of the things that `compare` sets side by side.

#ifndef LOOPSMITH_ANALYSIS_STUDIES_CONTENDER_H
#define LOOPSMITH_ANALYSIS_STUDIES_CONTENDER_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

struct Contender {
  /// As the user gave it.
  std::string Name;
  /// The median run of a series. A binary that was not run has every function
  /// and loop, and no samples.
  Experiment Run;
  /// The elapsed time of each run.
  std::vector<double> Seconds;
};

/// From an experiment, a series of `stability`, or a binary, whose loops are
/// then modelled for \p Cpu.
Expected<Contender> loadContender(const std::string &Path,
                                  const std::string &Cpu);

} // namespace loopsmith

#endif

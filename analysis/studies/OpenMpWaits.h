// Charges the time that threads spend in the OpenMP runtime to the code that
// makes them wait.

#ifndef LOOPSMITH_ANALYSIS_STUDIES_OPENMPWAITS_H
#define LOOPSMITH_ANALYSIS_STUDIES_OPENMPWAITS_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

struct OpenMpWait {
  /// Of a parallel region. All are empty for the time outside any, in which the
  /// other threads wait for the first.
  std::string Function, File;
  unsigned Line = 0;
  /// Of the mean thread.
  double Seconds = 0;
};

/// The longest first. Together they are all of the runtime's share of \p Run.
std::vector<OpenMpWait> findOpenMpWaits(const Experiment &Run);

} // namespace loopsmith

#endif

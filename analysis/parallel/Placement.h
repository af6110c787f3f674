// Threads that get in each other's way.

#ifndef LOOPSMITH_ANALYSIS_PARALLEL_PLACEMENT_H
#define LOOPSMITH_ANALYSIS_PARALLEL_PLACEMENT_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// Warnings of threads that share a core or wait for one.
std::vector<std::string> checkPlacement(const Experiment &Run);

} // namespace loopsmith

#endif

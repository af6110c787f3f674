// What to do about waiting, imbalance and small transfers.

#ifndef LOOPSMITH_ANALYSIS_PARALLEL_PARALLELFINDINGS_H
#define LOOPSMITH_ANALYSIS_PARALLEL_PARALLELFINDINGS_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

struct ParallelRule {
  const char *Name, *Summary, *Advice;
};

ArrayRef<ParallelRule> allParallelRules();

/// In order of falling coverage, which each has.
std::vector<Finding> checkParallelism(const ParallelProfile &Profile);

} // namespace loopsmith

#endif

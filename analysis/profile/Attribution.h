// Charges samples to functions and loops.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_ATTRIBUTION_H
#define LOOPSMITH_ANALYSIS_PROFILE_ATTRIBUTION_H

#include "analysis/experiment/Experiment.h"
#include "analysis/experiment/SampledModule.h"

namespace loopsmith {

/// Fills in the samples, modules, functions, loops and CPU categories of
/// \p Run. \p Cpu is as in StaticOptions.
void attributeSamples(ArrayRef<const SampledModule *> Modules,
                      const std::string &Cpu, Experiment &Run);

} // namespace loopsmith

#endif

// From the records of all collectors to one experiment.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_MERGE_H
#define LOOPSMITH_ANALYSIS_PROFILE_MERGE_H

#include "analysis/profile/CodeMap.h"

namespace loopsmith {

/// Fills in what was measured from Run.Raw. The records are read twice, one at
/// a time: first for the places that were sampled, whose binaries are then
/// analysed, and again for each thread's part in them.
///
/// \p Launched is how the launcher ended, if that is known. \p Cpu is as in
/// StaticOptions. Returns the modules with samples, which \p Code owns.
std::vector<const SampledModule *>
mergeRecords(std::optional<ProcessResult> Launched, const std::string &Cpu,
             CodeMap &Code, Experiment &Run);

} // namespace loopsmith

#endif

// An experiment's samples as a profile for `llvm-bolt -data`.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_BOLTPROFILE_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_BOLTPROFILE_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

struct BoltProfile {
  std::string Module, Text;
};

/// For the user's module with the most samples. Fails if none has symbols.
Expected<BoltProfile> makeBoltProfile(const Experiment &Run);

} // namespace loopsmith

#endif

// The experiment directory, and the JSON that it holds. Both are described in
// docs/experiment.md.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENTSTORE_H
#define LOOPSMITH_ANALYSIS_EXPERIMENTSTORE_H

#include "analysis/Experiment.h"

namespace loopsmith {

/// Call before measuring. Accepts a new or empty folder that can be written,
/// and with \p Force one that holds an experiment.
Error checkExperimentDirectory(StringRef Directory, bool Force);

/// Replaces an earlier experiment's files, and leaves all others alone.
Error saveExperiment(const Experiment &Run, StringRef Directory);

Expected<Experiment> loadExperiment(StringRef Directory);

} // namespace loopsmith

#endif

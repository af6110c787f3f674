// How what instrumented files recorded joins an experiment.

#ifndef LOOPSMITH_ANALYSIS_TRACE_STOREDPROBES_H
#define LOOPSMITH_ANALYSIS_TRACE_STOREDPROBES_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// Adds the records in the experiment's folder to \p Run, which may be empty.
/// They replace the traces that it has of the same loops.
Error addProbeRecords(StringRef Directory, Experiment &Run);

} // namespace loopsmith

#endif

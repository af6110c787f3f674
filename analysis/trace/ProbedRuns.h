// The runs that follow the sampled one: with probes, and then with variants.

#ifndef LOOPSMITH_ANALYSIS_TRACE_PROBEDRUNS_H
#define LOOPSMITH_ANALYSIS_TRACE_PROBEDRUNS_H

#include "analysis/experiment/Experiment.h"
#include "analysis/experiment/SampledModule.h"
#include "analysis/trace/RerunOptions.h"
#include "postlink/sample/InputRecorder.h"

#include <set>

namespace loopsmith {

struct Rerun {
  /// Without the launcher.
  const ProcessSpec &Spec;
  const RerunOptions &Options;
  InputRecorder &Input;
  /// For the runs' output.
  std::string Folder;
  ArrayRef<const SampledModule *> Modules;
  /// If set, only the loops of these ids are measured.
  std::optional<std::set<unsigned>> Wanted = {};
};

/// What fails becomes a warning of \p Run, and a reason in its loops.
void traceHotLoops(const Rerun &How, Experiment &Run);
void varyHotLoops(const Rerun &How, Experiment &Run);

} // namespace loopsmith

#endif

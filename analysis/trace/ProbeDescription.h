// An instrumented file carries a description of its probes and their loops, and
// leaves it beside its records. So the records can be read without the file.

#ifndef LOOPSMITH_ANALYSIS_TRACE_PROBEDESCRIPTION_H
#define LOOPSMITH_ANALYSIS_TRACE_PROBEDESCRIPTION_H

#include "analysis/trace/Buckets.h"
#include "analysis/trace/LoopTraces.h"

namespace loopsmith {

struct DescribedProbe : Probe {
  /// Its index among the description's loops or functions.
  unsigned Owner = 0;
};

struct ProbeDescription {
  /// An experiment with no samples, as JSON.
  std::string Subjects;
  std::vector<DescribedProbe> Probes;
  BucketEdges Buckets;
};

std::string encodeDescription(const ProbeDescription &Plan);
/// An error completes "the file ...".
Expected<ProbeDescription> decodeDescription(StringRef Bytes);

/// The entry of \p Run for the same file, by whatever path; or null.
const MeasuredModule *findSameModule(const Experiment &Run,
                                     const MeasuredModule &Wanted);

} // namespace loopsmith

#endif

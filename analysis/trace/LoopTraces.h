// From the records of one probe to the figures of its loop or function.

#ifndef LOOPSMITH_ANALYSIS_TRACE_LOOPTRACES_H
#define LOOPSMITH_ANALYSIS_TRACE_LOOPTRACES_H

#include "analysis/experiment/Experiment.h"
#include "analysis/trace/Buckets.h"
#include "postlink/patch/Probe.h"
#include "postlink/patch/ProbeRecords.h"

namespace loopsmith {

/// It watches the streams that move.
Probe makeLoopProbe(const StaticLoop &Loop);

/// Nothing if the function has no integer argument that can be read.
std::optional<Probe> makeCallProbe(const Image &Binary, uint64_t Entry);

struct TraceSource {
  const ProbeRecords &Records;
  const BucketEdges &Buckets;
  /// It names the callers; null if it is gone.
  const Image *Binary;
};

/// Gives loop \p Id its trips and its trace, or the reason why it has none.
void traceLoop(const TraceSource &Source, const Probe &Of, unsigned Id,
               Experiment &Run);

/// Nothing if the function was not called, or not seen to be.
std::optional<FunctionTrace> traceCalls(const ProbeRecords &Records,
                                        const Probe &Of);

/// The threads in which \p Of saw something.
std::vector<std::pair<ThreadName, const ProbeHistory *>>
historiesOf(const ProbeRecords &Records, const Probe &Of);

} // namespace loopsmith

#endif

// What the timed instances of a loop show.

#ifndef LOOPSMITH_ANALYSIS_TRACE_INSTANCETIMES_H
#define LOOPSMITH_ANALYSIS_TRACE_INSTANCETIMES_H

#include "analysis/trace/LoopTraces.h"

namespace loopsmith {

/// Fills in the cycles, buckets, variation and callers.
void describeTimes(const TraceSource &Source,
                   ArrayRef<const ProbeHistory *> Threads, TraceFigures &Into);

/// Instances of one class have about as many trips.
uint64_t tripClass(uint64_t Trips);

} // namespace loopsmith

#endif

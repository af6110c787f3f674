// From the trials of a loop's variants to their figures.

#ifndef LOOPSMITH_ANALYSIS_TRACE_VARIANTTIMES_H
#define LOOPSMITH_ANALYSIS_TRACE_VARIANTTIMES_H

#include "analysis/trace/LoopTraces.h"

namespace loopsmith {

/// \p Loop must have a trace with some trips.
Probe makeVariantProbe(const Experiment &Run, const MeasuredLoop &Loop);

/// Gives \p Loop its variants and its verdict, or the reason why it has none.
void measureVariants(const TraceSource &Source, const Probe &Of,
                     const Experiment &Run, MeasuredLoop &Loop);

} // namespace loopsmith

#endif

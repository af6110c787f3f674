// Chooses the probes of an instrumented file, and writes it.

#ifndef LOOPSMITH_ANALYSIS_TRACE_INSTRUMENTATION_H
#define LOOPSMITH_ANALYSIS_TRACE_INSTRUMENTATION_H

#include "analysis/experiment/Experiment.h"
#include "analysis/trace/Buckets.h"

namespace loopsmith {

struct InstrumentOrder {
  std::vector<const Function *> Functions;
  /// If set, only those of their loops are taken that this run has.
  const Experiment *From = nullptr;
  BucketEdges Buckets;
};

/// Writes the copy to \p Path. Returns the loops that were taken, each with the
/// reason in TripsUnknownBecause if it had to be skipped.
Expected<std::vector<MeasuredLoop>> instrument(const Image &Binary,
                                               const InstrumentOrder &Order,
                                               const std::string &Path);

} // namespace loopsmith

#endif

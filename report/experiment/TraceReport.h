// What probes and variants showed, as tables and phrases.

#ifndef LOOPSMITH_REPORT_EXPERIMENT_TRACEREPORT_H
#define LOOPSMITH_REPORT_EXPERIMENT_TRACEREPORT_H

#include "analysis/experiment/Experiment.h"
#include "report/document/Table.h"

namespace loopsmith {

/// Explains the first columns of tripTable().
inline constexpr char TripNote[] =
    "An instance is one run of the loop, from start to end. Min, mean and max "
    "are its iterations in the machine code, each of which may do several of "
    "the source's. 'Cycles' is the median time of one such iteration. It is "
    "rough (~) if an instance takes under 500 cycles, and unreliable (?) under "
    "250.";

/// Each has no rows if the run has nothing of the kind.
Table tripTable(const Experiment &Run);
Table bucketTable(const Experiment &Run);
Table streamTable(const Experiment &Run);
Table argumentTable(const Experiment &Run);
Table variantTable(ArrayRef<MeasuredLoop> Loops);

/// A loop's variants in the order to read them in, each with its title.
std::vector<std::pair<std::string, const VariantFigures *>>
listVariants(const MeasuredLoop &Loop);

/// "8 to 16", "over 100".
std::string describeBucket(double From, std::optional<double> To);

/// With what limits the trust in it, or else why there is none. Empty if the
/// loop was not chosen.
std::string describeVerdict(const MeasuredLoop &Loop);

/// What `instrument` prints.
std::string renderInstrumented(ArrayRef<MeasuredLoop> Loops, StringRef Path);

} // namespace loopsmith

#endif

// The tables of a run's calls, waits, threads and nodes.

#ifndef LOOPSMITH_REPORT_EXPERIMENT_RUNTABLES_H
#define LOOPSMITH_REPORT_EXPERIMENT_RUNTABLES_H

#include "analysis/experiment/Experiment.h"
#include "report/document/Table.h"

namespace loopsmith {

class RunIndex;

/// "64% in loops, 7% in other code, 29% in the kernel", which adds up to 100%.
std::string describeTimeSplit(const Experiment &Run);
/// "96 MiB at the peak".
std::string describePeakMemory(const Experiment &Run);

/// Each has no rows if the run has nothing of the kind.
Table waitTable(const Experiment &Run);
Table callTable(const Experiment &Run);
Table openMpTable(const Experiment &Run);
Table fileTable(const Experiment &Run);
Table callTree(const RunIndex &Index);
Table eventTable(const Experiment &Run);
Table nodeTable(const Experiment &Run);
Table processTable(const Experiment &Run);
Table threadTable(const Experiment &Run);
Table machineTable(const Experiment &Run);

} // namespace loopsmith

#endif

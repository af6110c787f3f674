// The tables of a run's instances, calls, waits, threads and nodes.

#ifndef LOOPSMITH_REPORT_RUNTABLES_H
#define LOOPSMITH_REPORT_RUNTABLES_H

#include "analysis/Experiment.h"
#include "report/Table.h"

namespace loopsmith {

struct RunTable {
  const char *Name;
  /// It has no rows if the run has nothing of the kind.
  Table (*Make)(const Experiment &);
};

ArrayRef<RunTable> allRunTables();

} // namespace loopsmith

#endif

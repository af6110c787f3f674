// Runs `optimize` as a Slurm job: the job runs the same command line again.

#ifndef LOOPSMITH_DRIVER_BATCHSEARCH_H
#define LOOPSMITH_DRIVER_BATCHSEARCH_H

#include "driver/Command.h"

namespace loopsmith {

/// In the folder of results: what the job's search has printed.
inline constexpr char BatchLogName[] = "batch.log";

/// The folder for the results if this process is such a job, and else empty.
std::string takeBatchFolder();

/// Waits for the job, and prints what its search has printed.
Expected<ExitStatus> searchInBatch(const std::string &Script,
                                   const std::string &Program,
                                   const std::string &Directory);

} // namespace loopsmith

#endif

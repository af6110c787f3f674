// The ways in which a job's processes come to run under collectors.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_LAUNCH_H
#define LOOPSMITH_ANALYSIS_PROFILE_LAUNCH_H

#include "analysis/profile/RunExperiment.h"

namespace loopsmith {

struct Launched {
  Records Left;
  /// How the launcher or the batch job ended, if there was one.
  std::optional<ProcessResult> Result;
};

/// Runs the job. Without a launcher or a batch script, this process is itself a
/// collector. If it is one of several ranks, only the first returns, with the
/// others' records; those end as their programs did.
Expected<Launched> launch(const ProcessSpec &Spec, const JobOrder &Order,
                          const ExperimentOptions &Options);

/// \p Script with \p Command in place of `<run_command>`; or else with \p
/// StandIn in place of the word \p Program; or else with \p Command at its end.
std::string fillBatchScript(StringRef Script, StringRef Program,
                            StringRef StandIn, StringRef Command);

struct BatchJob {
  /// Empty if sbatch gave none.
  std::string Id;
  ProcessResult Ended;
};

/// Submits \p Text under the name of \p Script, and waits for the job or an
/// interrupt. Its files go into \p Folder.
Expected<BatchJob> submitBatchJob(StringRef Script, StringRef Text,
                                  const std::string &Folder,
                                  const ProgressHook &Progress);

} // namespace loopsmith

#endif

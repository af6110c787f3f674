// The experiment directory, and the JSON that it holds. Both are described in
// docs/experiment.md.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_EXPERIMENTSTORE_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_EXPERIMENTSTORE_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// Makes the folder that firstFreeName() names, so that a run which starts at
/// the same time gets another. Only its owner can enter it, and it is removed
/// at exit if it is still empty.
std::string claimFreeFolder(StringRef Prefix);

/// The first free one of loopsmith-run-1, -2 and so on. All ranks of a job get
/// the same.
std::string chooseExperimentDirectory(const std::optional<JobPlace> &Place);

/// Call before measuring. Accepts a new or empty folder that can be written,
/// and with \p Force one that holds an experiment. \p Job is as in JobPlace.
/// A new folder is made as claimFreeFolder() does it.
Error checkExperimentDirectory(StringRef Directory, bool Force,
                               StringRef Job = "");

/// Replaces an earlier experiment's files, and leaves all others alone.
Error saveExperiment(const Experiment &Run, StringRef Directory);

/// The inbox whose records are newer than the saved experiment, if any is.
std::optional<Inbox> findUnmergedJob(StringRef Directory);

/// The files in which instrumented programs describe their probes.
std::vector<std::string> listProbeRecords(StringRef Directory);
inline bool hasProbeRecords(StringRef Directory) {
  return !listProbeRecords(Directory).empty();
}
void removeProbeRecords(StringRef Directory);

/// Without what instrumented files have added, so it is empty if the folder
/// holds nothing else.
Expected<Experiment> loadSavedRun(StringRef Directory);

} // namespace loopsmith

#endif

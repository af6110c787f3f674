// From a command to an experiment.

#ifndef LOOPSMITH_ANALYSIS_RUNEXPERIMENT_H
#define LOOPSMITH_ANALYSIS_RUNEXPERIMENT_H

#include "analysis/rules/RuleBase.h"
#include "analysis/trace/Buckets.h"

namespace loopsmith {

using ProgressHook = std::function<void(const Twine &)>;

/// Each adds a run, which gets the same input and timeout. Auto adds them
/// only for the loops on which a rule could still fire.
enum class Depth { Sample, Trace, Variants, Auto };

struct ExperimentOptions {
  Depth Level = Depth::Sample;
  /// How many of the hottest source loops are traced.
  unsigned TracedLoops = 128;
  BucketEdges Buckets;
  const rules::RuleBase *Rules = &rules::RuleBase::builtIn();
  /// Words to put before the program's, as in {"mpirun", "-n", "4"}.
  std::vector<std::string> Launcher;
  /// As StaticOptions::Cpu.
  std::string Cpu;
  SampleOptions Sampling;
  /// The experiment's folder, through which the collectors hand in their
  /// records. It is needed for all that follows, and for wait states.
  std::string Directory;
  /// Set to submit the run to Slurm.
  std::string BatchScript;
  /// Set if this process is one of several ranks.
  std::optional<JobPlace> Place;
  /// Called before each run after the first, to keep it from the user's files.
  /// It may change the launcher. It is needed beyond Depth::Sample.
  std::function<Error(ProcessSpec &, std::vector<std::string> &Launcher)>
      ConfineRerun;
  /// Told of each step that takes time.
  ProgressHook Progress;
};

/// Fails only if nothing could be run or sampled. A program that fails, times
/// out or is interrupted gives an experiment whose Result says so.
/// The caller discards Experiment::Raw when the experiment is saved.
Expected<Experiment> runExperiment(const ProcessSpec &Spec,
                                   const ExperimentOptions &Options = {});

/// From the records of a job that nobody waited for.
Expected<Experiment> mergeExperiment(const Inbox &Folder);

} // namespace loopsmith

#endif

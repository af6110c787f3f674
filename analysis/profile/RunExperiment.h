// From a command to an experiment.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_RUNEXPERIMENT_H
#define LOOPSMITH_ANALYSIS_PROFILE_RUNEXPERIMENT_H

#include "analysis/rules/RuleBase.h"
#include "analysis/trace/RerunOptions.h"

namespace loopsmith {

/// Each adds a run, which gets the same input and timeout. Auto adds them
/// only for the loops on which a rule could still fire.
enum class Depth { Sample, Trace, Variants, Auto };

struct ExperimentOptions : RerunOptions {
  Depth Level = Depth::Sample;
  const rules::RuleBase *Rules = &rules::RuleBase::builtIn();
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
};

/// Fails only if nothing could be run or sampled. A program that fails, times
/// out or is interrupted gives an experiment whose Result says so.
/// The caller discards Experiment::Raw when the experiment is saved.
Expected<Experiment> runExperiment(const ProcessSpec &Spec,
                                   const ExperimentOptions &Options = {});

/// Samples a process that is running already, as sampleProcess() does.
Expected<Experiment> attachExperiment(int Process,
                                      const ExperimentOptions &Options);

/// From the records of a job that nobody waited for.
Expected<Experiment> mergeExperiment(const Inbox &Folder);

/// A stored experiment, with what instrumented files have added.
Expected<Experiment> loadExperiment(StringRef Directory);

} // namespace loopsmith

#endif

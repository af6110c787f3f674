// From a command to an experiment.

#ifndef LOOPSMITH_ANALYSIS_RUNEXPERIMENT_H
#define LOOPSMITH_ANALYSIS_RUNEXPERIMENT_H

#include "analysis/Experiment.h"

namespace loopsmith {

enum class Depth {
  Sample,
  /// Runs the program a second time, to count the trips of its hot innermost
  /// loops. That run gets the same input and timeout, and its output goes to
  /// Experiment::TracedOutput.
  Trace
};

struct ExperimentOptions {
  Depth Level = Depth::Sample;
  /// Words to put before the program's, as in {"mpirun", "-n", "4"}.
  std::vector<std::string> Launcher;
  /// As StaticOptions::Cpu.
  std::string Cpu;
  double SampleRate = DefaultSampleRate;
  /// Told of each step that takes time.
  std::function<void(const Twine &)> Progress;
};

/// Fails only if nothing could be run or sampled. A program that fails, times
/// out or is interrupted gives an experiment whose Result says so.
Expected<Experiment> runExperiment(const ProcessSpec &Spec,
                                   const ExperimentOptions &Options = {});

} // namespace loopsmith

#endif

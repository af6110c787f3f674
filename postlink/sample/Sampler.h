// Runs a program and samples where its threads and child processes spend
// their time.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_SAMPLER_H
#define LOOPSMITH_POSTLINK_SAMPLE_SAMPLER_H

#include "postlink/sample/SampledRun.h"

namespace loopsmith {

class RunningProcess;

/// Samples per second of CPU time. A prime, so that it does not keep step with
/// a program's own timers.
constexpr double DefaultSampleRate = 1999;

struct SampleOptions {
  double Rate = DefaultSampleRate;
  /// Where samples are costly, as in some virtual machines, a run gets a
  /// lower rate once that leaves it enough of them.
  bool MayLowerRate = false;
  /// Nothing is counted for so long after the start.
  double DelaySeconds = 0;
  /// If not 0, sampling ends so long after the delay, and the program is
  /// stopped.
  double DurationSeconds = 0;
  /// The program is one rank of a job, which is stopped through its launcher.
  bool IsStoppedByOthers = false;
  /// Also take call chains, sleep, and the threads' accounts with the kernel.
  bool InDepth = false;
  /// Events to sample besides time, by libpfm4's names.
  std::vector<std::string> Events;
  /// What the agent measures, as in channel::Directory.
  uint32_t Interfaces = 0;
  /// A library to preload in place of the program's OpenMP runtime.
  std::string OpenMpRuntime;
  /// The most that one process's trace may take on disk.
  uint64_t TraceBytes = 0;
};

/// Where a run's record goes. It is saved from time to time while the program
/// runs, so that a SIGKILL loses little.
struct RecordKeeper {
  /// The start of the paths of trace files.
  std::string TraceStem;
  std::function<Error(SampledRun &)> Save;
};

/// Fails only if the program cannot be started or sampled in any way; a crash
/// or an interrupt keeps the samples.
Expected<SampledRun> sampleProgram(const ProcessSpec &Spec,
                                   const SampleOptions &Options = {},
                                   const RecordKeeper &Keeper = {});

/// Samples a process that is running already, and leaves it running. It returns
/// when that ends, when the duration has passed, or at an interrupt.
Expected<SampledRun> sampleProcess(const RunningProcess &Process,
                                   const SampleOptions &Options);

} // namespace loopsmith

#endif

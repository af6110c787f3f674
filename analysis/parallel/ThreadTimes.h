// Where each thread's time went, and what a perfect runtime would gain.

#ifndef LOOPSMITH_ANALYSIS_PARALLEL_THREADTIMES_H
#define LOOPSMITH_ANALYSIS_PARALLEL_THREADTIMES_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// What the samples, the kernel and the agent tell of one thread.
struct ThreadEvidence {
  /// With who it is, its life, and its accounts with the kernel.
  ThreadTime Thread;
  /// Seconds by category: on a CPU, asleep, and by the agent's clock.
  std::map<std::string, double> Running, Asleep, Measured;
  /// Asleep until a child process ends.
  double ForChildren = 0;
  /// The part of Measured["mpi"] in which it started and ended MPI.
  double MpiSetup = 0;
  /// It was seen in an OpenMP region, in MPI, and in the program's own code.
  bool IsInTeam = false, IsInMpi = false, IsInProgram = false;
  /// Running includes the kernel's time.
  bool SampledInKernel = false;
};

/// Sets ThreadTime::Works, which the sums need.
void findWorkers(llvm::MutableArrayRef<ThreadEvidence> Threads);

/// Fills in the threads, processes, nodes' times, unsampled time and categories
/// of \p Run, and the potentials "perfect_runtime" and "perfect_balance". Time
/// was counted for \p Elapsed seconds.
void sumThreadTimes(std::vector<ThreadEvidence> Threads, double Elapsed,
                    Experiment &Run);

} // namespace loopsmith

#endif

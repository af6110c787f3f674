// Turns samples into shares of the whole that Experiment.h defines.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_SHARES_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_SHARES_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// The parts of the whole, which add up to 1.
struct TimeSplit {
  /// Of the sampled time: what Experiment::loopCoverage() counts, the code that
  /// the loops of rankByTime() call, and the rest.
  double Loops = 0, Callees = 0, OtherCode = 0;
  /// As in UnsampledTime.
  double Kernel = 0, Asleep = 0, Idle = 0;
};

TimeSplit splitTime(const Experiment &Run);

/// Sets the coverages of functions and loops that need no call chains, and
/// the categories of the samples.
void assignShares(Experiment &Run);

/// The part of the category "mpi" that starts and ends MPI.
double shareOfMpiSetup(const Experiment &Run);

/// The samples that MeasuredLoop::totalCoverage() rests on.
uint64_t totalSamples(const Experiment &Run, const MeasuredLoop &Loop);

/// For ParallelProfile::ClockedSeconds.
double clockedSeconds(const Experiment &Run);

/// Version 0.1.0 stored shares of the samples. This finds the unsampled time of
/// such an experiment, and puts its shares and gains on the whole.
void rebaseOnWhole(Experiment &Run);

/// The ids of the loops that do the work, by falling totalCoverage(). It leaves
/// out those of runtimes, and those that only wrap other loops, as a time-step
/// loop does.
std::vector<unsigned> rankByTime(const Experiment &Run);

} // namespace loopsmith

#endif

// Hot loops under the ceilings of their host. Intensity counts the bytes that
// the instructions move, so each cache level has a roof of its own.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_ROOFLINE_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_ROOFLINE_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// Rates are FLOP per second of one thread.
struct RooflinePoint {
  unsigned Loop = 0;
  /// FLOP per byte; empty if the loop touches no memory.
  std::optional<double> Intensity;
  double Flops = 0;
  /// The lowest ceiling above the loop: a level of memory, or "compute" for the
  /// peak of the instructions that it uses. Variants can rule out the levels
  /// past L1.
  std::string Roof;
  double RoofFlops = 0;
  /// The FlopPeak::Lanes of that peak; 0 for a level of memory.
  unsigned RoofLanes = 0;
  bool IsSingle = false;
  /// With all data in L1 and the widest vectors.
  double TopFlops = 0;
};

/// The best kernel's bytes per second at each level, for one of so many
/// threads.
std::vector<std::pair<std::string, double>>
listMemoryRoofs(const Ceilings &Machine, unsigned Threads);

/// The innermost loops with 0.5% of the time, trips and floating-point work.
/// Empty without Experiment::Machine.
std::vector<RooflinePoint> placeOnRoofline(const Experiment &Run);
std::optional<RooflinePoint> placeOnRoofline(const Experiment &Run,
                                             const MeasuredLoop &Loop);

/// Takes the ceilings from the cache, if it has those of the run's first node.
void adoptCachedCeilings(Experiment &Run);

} // namespace loopsmith

#endif

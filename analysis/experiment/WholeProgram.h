// Joins the figures of single loops with the time that each takes.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_WHOLEPROGRAM_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_WHOLEPROGRAM_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// The share of all time that goes if \p Coverage of it runs \p Speedup times
/// as fast.
double timeSaved(double Coverage, double Speedup);

/// The speedup of a program that loses this share of its time.
double speedupFromSaving(double Saved);

/// The speedup at which \p Loop would sweep its arrays as fast as the memory
/// delivers them. Empty if it sweeps none, or if that is not known.
std::optional<double> findMemoryLimit(const Experiment &Run,
                                      const MeasuredLoop &Loop);

/// Fills in the potentials, each loop's gain and the array access figures.
void estimateWholeProgram(Experiment &Run);

/// The whole program's speedup from a what-if in the best loop, the best two,
/// and so on, as long as it grows.
std::vector<double> gainCurve(const Experiment &Run, const std::string &WhatIf);

/// The ids of all loops, by falling whole-program gain and then by time.
std::vector<unsigned> rankByGain(const Experiment &Run);

struct AccessRating {
  double Efficiency, UnitShare;
};

/// Empty if there is no stream.
std::optional<AccessRating> rateAccess(const StrideCounts &Count);

} // namespace loopsmith

#endif

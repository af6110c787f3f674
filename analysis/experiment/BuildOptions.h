// Judges how the program was compiled.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_BUILDOPTIONS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_BUILDOPTIONS_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

struct OptionsRating {
  /// The share of three checks that are passed: source lines, -O2 or higher,
  /// and a target CPU.
  double Score;
  std::vector<std::string> Missing;
};

/// The flags of \p Unit must be known.
OptionsRating rateOptions(const CompileUnit &Unit, bool HasLines,
                          Architecture Target = Architecture::X86);

/// The time-weighted score of the user's functions. Empty if the binary records
/// the flags of less than half of that time.
std::optional<double> scoreBuildOptions(const Experiment &Run);

/// Shares of the time, all in the user's own code.
struct BuildShares {
  /// Of functions. The second is a part of the first.
  double WithFlags, BelowO2, WithoutLines;
  /// Of loops. The others are parts of the first.
  double InLoops, Unoptimized, SseOnly;
  /// Of the loops with what they call.
  double InBodies;
};

BuildShares findBuildShares(const Experiment &Run);

} // namespace loopsmith

#endif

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

/// The flags to add, by the recorded ones or else by the code's looks.
std::vector<Finding> checkBuildOptions(const Experiment &Run);

} // namespace loopsmith

#endif

// Judges how the program was compiled.

#ifndef LOOPSMITH_ANALYSIS_BUILDOPTIONS_H
#define LOOPSMITH_ANALYSIS_BUILDOPTIONS_H

#include "analysis/Experiment.h"

namespace loopsmith {

/// The time-weighted share of three checks that the user's functions pass:
/// source lines, -O2 or higher, and a target CPU. Empty if the binary records
/// the flags of less than half of that time.
std::optional<double> scoreBuildOptions(const Experiment &Run);

/// The flags to add, by the recorded ones or else by the code's looks.
std::vector<Finding> checkBuildOptions(const Experiment &Run);

} // namespace loopsmith

#endif

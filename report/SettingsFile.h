// The flags and variables that `optimize` found, as a file for the shell.

#ifndef LOOPSMITH_REPORT_SETTINGSFILE_H
#define LOOPSMITH_REPORT_SETTINGSFILE_H

#include "analysis/experiment/Optimization.h"

namespace loopsmith {

inline constexpr const char *SettingsFileName = "optimize.env";

/// Empty if there is none.
std::string renderSettingsFile(const Optimization &Result);

} // namespace loopsmith

#endif

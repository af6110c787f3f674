// What works on this machine, and how to get the rest.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_HOSTCHECKS_H
#define LOOPSMITH_ANALYSIS_PROFILE_HOSTCHECKS_H

#include "analysis/experiment/Checks.h"

namespace loopsmith {

/// A check is "bad" only if the installation is broken, and "warn" if a feature
/// is missing.
std::vector<Check> checkHost();

} // namespace loopsmith

#endif

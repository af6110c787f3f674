// Finds the sources and headers that the build makes of the project's own.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_BUILDCOPIES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_WORKSPACE_BUILDCOPIES_H

#include "assist/optimize/workspace/Workspace.h"

#include <set>

namespace loopsmith::assist {

/// For each of \p Files that could be a copy, the file of the project that is
/// most like it. None of \p Files counts as an original.
std::map<std::string, std::string>
matchOriginals(const Workspace &Space, const std::set<std::string> &Files);

} // namespace loopsmith::assist

#endif

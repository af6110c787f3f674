// Finds the source nests that a profile's time is in.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_HOTNESTS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_HOTNESTS_H

#include "analysis/LineProfile.h"
#include "assist/compiler/CompileCommand.h"
#include "assist/optimize/workspace/Workspace.h"
#include "assist/rewrite/HotNest.h"

namespace loopsmith::assist {

/// The hottest first; none is inside another. Each is the outermost loop that
/// the model covers whole, where there is one.
std::vector<HotNest> findHotNests(const LineProfile &Profile,
                                  ArrayRef<CompileCommand> Commands,
                                  const Workspace &Space,
                                  std::vector<std::string> &Warnings);

} // namespace loopsmith::assist

#endif

// Gathers all that one run produced, before the workspace forgets it.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_RUNOUTPUTS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_RUNOUTPUTS_H

#include "assist/optimize/results/Reference.h"
#include "assist/optimize/workspace/Workspace.h"

namespace loopsmith::assist {

/// Adds each file that was written, removed or linked since \p Before.
Error addWrittenFiles(const Workspace &Space, const FileStates &Before,
                      results::Outputs &Into);

/// The first of \p Names that was not written since \p Before.
std::optional<std::string> findUnwritten(const Workspace &Space,
                                         const FileStates &Before,
                                         ArrayRef<std::string> Names);

} // namespace loopsmith::assist

#endif

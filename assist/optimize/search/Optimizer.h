// From a build command and a run command to a checked, measured patch.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_OPTIMIZER_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_OPTIMIZER_H

#include "assist/optimize/evaluate/OptimizeOptions.h"
#include "assist/optimize/workspace/Workspace.h"

namespace loopsmith::assist {

/// Notes the commands and the confinement in \p Result, and has the functions
/// of \p Options write to the real files.
Expected<std::unique_ptr<Workspace>> openWorkspace(OptimizeOptions &Options,
                                                   Optimization &Result);

/// Works on a private view of the working directory. After an error or an
/// interrupt, \p Result holds what was measured.
Error optimize(const OptimizeOptions &Options, Optimization &Result);

} // namespace loopsmith::assist

#endif

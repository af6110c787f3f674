// Which compilations `loopsmith rewrite` reads, and with what flags.

#ifndef LOOPSMITH_DRIVER_REWRITEINPUTS_H
#define LOOPSMITH_DRIVER_REWRITEINPUTS_H

#include "assist/rewrite/Project.h"

namespace loopsmith {

struct RewriteInputs {
  std::vector<std::string> Files, Flags;
  std::string BuildDirectory, Compiler;
};

/// Fills in the commands and the build of \p Job. With no files named, they are
/// those of its plan and of \p Advised, or else all of the build.
Error chooseCommands(const RewriteInputs &Given,
                     ArrayRef<assist::CompileCommand> Advised, bool HasAdvice,
                     assist::RewriteJob &Job);

} // namespace loopsmith

#endif

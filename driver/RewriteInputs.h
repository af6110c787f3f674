// Which compilations `loopsmith rewrite` reads, and with what flags.

#ifndef LOOPSMITH_DRIVER_REWRITEINPUTS_H
#define LOOPSMITH_DRIVER_REWRITEINPUTS_H

#include "assist/rewrite/Originals.h"

namespace loopsmith {

struct RewriteInputs {
  std::vector<std::string> Files, Flags;
  std::string BuildDirectory, Compiler;
};

/// Fills in the commands and the build of \p Job. With no files named, they are
/// those of its plan and of \p Advised, or else all of the build. The result
/// tells where the changes to the build's copies go.
Expected<assist::Originals>
chooseCommands(const RewriteInputs &Given,
               ArrayRef<assist::CompileCommand> Advised, bool HasAdvice,
               assist::RewriteJob &Job);

/// Takes the Fortran files that cannot hold a directive from the commands of
/// \p Job. They are still read where another file or a change leads to them.
void skipFilesWithoutDirectives(assist::RewriteJob &Job);

} // namespace loopsmith

#endif

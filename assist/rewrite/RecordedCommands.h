// How a program was compiled, as far as its binary tells.

#ifndef LOOPSMITH_ASSIST_REWRITE_RECORDEDCOMMANDS_H
#define LOOPSMITH_ASSIST_REWRITE_RECORDEDCOMMANDS_H

#include "analysis/experiment/Experiment.h"
#include "assist/compiler/CompileCommand.h"

namespace loopsmith::assist {

/// The command for \p File, which has code in \p Owner. That may be null. The
/// compiler's word is empty where the default will do.
CompileCommand recordedCommand(const Experiment &Run, const std::string &File,
                               const MeasuredFunction *Owner);
/// One for each source with a function or an OpenMP region that \p Run has
/// measured, with its compiler.
std::vector<CompileCommand> recordedCommands(const Experiment &Run);

} // namespace loopsmith::assist

#endif

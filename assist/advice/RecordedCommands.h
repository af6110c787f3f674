// How a program was compiled, as far as its build folder or its binary tells.

#ifndef LOOPSMITH_ASSIST_ADVICE_RECORDEDCOMMANDS_H
#define LOOPSMITH_ASSIST_ADVICE_RECORDEDCOMMANDS_H

#include "analysis/experiment/Experiment.h"
#include "assist/compiler/CompileCommand.h"

namespace loopsmith::assist {

/// The commands of a `compile_commands.json` near the program, if one has its
/// hot code. Otherwise one for each source in its debug information, which
/// lacks the macros that the build defined unless the plugin was loaded.
std::vector<CompileCommand> recordedCommands(const Experiment &Run);

} // namespace loopsmith::assist

#endif

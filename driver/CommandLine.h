// Fills a subcommand's options from its words, and then from loopsmith.yaml.

#ifndef LOOPSMITH_DRIVER_COMMANDLINE_H
#define LOOPSMITH_DRIVER_COMMANDLINE_H

#include "driver/Command.h"

#include <optional>

namespace loopsmith {

/// Returns the status to exit with, if the command is not to run.
std::optional<ExitStatus> parseCommandLine(const CommandEntry &Entry,
                                           Command &Into,
                                           ArrayRef<std::string> Words);

} // namespace loopsmith

#endif

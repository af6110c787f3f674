#include "driver/Command.h"

namespace loopsmith {

// Each is defined in the file of its name.
std::unique_ptr<Command> createAnalyze();
std::unique_ptr<Command> createReport();

ArrayRef<CommandEntry> allCommands() {
  static const std::vector<CommandEntry> Entries = {
      {"analyze", "Run a program and explain its hot loops", createAnalyze},
      {"report", "Render an experiment again, with no run", createReport},
  };
  return Entries;
}

} // namespace loopsmith

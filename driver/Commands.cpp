#include "driver/Command.h"

namespace loopsmith {

// Each is defined in the file of its name.
std::unique_ptr<Command> createAnalyze();
std::unique_ptr<Command> createCheck();
std::unique_ptr<Command> createCompare();
std::unique_ptr<Command> createCompletion();
std::unique_ptr<Command> createDoctor();
std::unique_ptr<Command> createExplain();
std::unique_ptr<Command> createFlags();
std::unique_ptr<Command> createInstrument();
std::unique_ptr<Command> createLoops();
std::unique_ptr<Command> createReport();
std::unique_ptr<Command> createRewrite();
std::unique_ptr<Command> createOptimize();
std::unique_ptr<Command> createMachine();
std::unique_ptr<Command> createMan();
std::unique_ptr<Command> createScale();
std::unique_ptr<Command> createStability();

ArrayRef<CommandEntry> allCommands() {
  static const std::vector<CommandEntry> Entries = {
      {"analyze", "Run a program and explain its hot loops", createAnalyze},
      {"report", "Render an experiment again, with no run", createReport},
      {"check", "List what could be rewritten, and races, with no run",
       createCheck},
      {"rewrite", "Apply the directives in source files, as a patch",
       createRewrite},
      {"optimize", "Search for a source patch that is checked and faster",
       createOptimize},
      {"compare", "Set runs, compilers or flags side by side", createCompare},
      {"scale", "Find what stops scaling with threads, ranks or data",
       createScale},
      {"stability", "Run many times, and find what makes the time vary",
       createStability},
      {"machine", "Measure this host's ceilings for the roofline",
       createMachine},
      {"loops", "Explain the loops of a binary, with no run", createLoops},
      {"instrument", "Write a copy of a binary with probes in its loops",
       createInstrument},
      {"flags", "Print the compiler flags that load the plugin", createFlags},
      {"explain", "Describe the rules and metrics", createExplain},
      {"doctor", "Say what works on this machine, and how to mend the rest",
       createDoctor},
      {"completion", "Print a shell's completion script", createCompletion},
      {"man", "Print the man page", createMan},
  };
  return Entries;
}

} // namespace loopsmith

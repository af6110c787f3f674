// What the user asks of `optimize`.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_OPTIMIZEOPTIONS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_OPTIMIZEOPTIONS_H

#include "analysis/experiment/Optimization.h"
#include "analysis/rules/RuleBase.h"
#include "assist/optimize/results/Reference.h"
#include "confine/Sandbox.h"

#include <functional>

namespace loopsmith::assist {

struct OptimizeOptions {
  /// For the shell.
  std::string BuildCommand, CheckCommand;
  std::vector<std::string> Launcher;
  /// The program with each set of arguments. The first is the one to speed up.
  std::vector<std::vector<std::string>> Inputs;
  std::optional<results::Tolerance> Allowed;
  bool AssumesNoAlias = false;
  /// How many threads the runs have, and loops may be given. 0 leaves that to
  /// the environment, and gives no loop any.
  unsigned Threads = 0;
  /// The most lines that the patch may add and remove.
  size_t MostLines = SIZE_MAX;
  /// Patterns for the lines and files that are not compared.
  std::vector<std::string> Ignored;
  confine::Confinement Confined = confine::Confinement::Auto;
  const rules::RuleBase *Rules = &rules::RuleBase::builtIn();
  /// Unless empty: the solutions, bottlenecks, "source" or "settings" to try.
  std::vector<std::string> Only;
  /// Take up what the search that wrote to Directory had measured.
  bool Resume = false;
  /// Lists what would be tried, and tries nothing.
  bool IsDryRun = false;
  /// Unless empty: the experiment that stands for a profile of our own.
  std::string From;
  /// For the saved state of one process. 0 leaves it to the free memory.
  double StateMegabytes = 0;
  /// Files that the program must write.
  std::vector<std::string> OutputFiles;
  /// Where the caller puts the results.
  std::string Directory;
  double BudgetSeconds = 600;

  std::function<void(const Twine &)> Progress;
  /// Given the profile of the original program.
  std::function<Error(const Experiment &)> SaveProfile;
  /// Given the output of a build or run of the original that failed.
  std::function<void(StringRef Name, StringRef Text)> SaveLog;
};

} // namespace loopsmith::assist

#endif

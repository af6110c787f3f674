// From a build command and a run command to a checked, measured patch.

#ifndef LOOPSMITH_ASSIST_TUNE_OPTIMIZER_H
#define LOOPSMITH_ASSIST_TUNE_OPTIMIZER_H

#include "analysis/Optimization.h"

#include <functional>

namespace loopsmith {
struct Experiment;
} // namespace loopsmith

namespace loopsmith::assist {

struct OptimizeOptions {
  /// For the shell.
  std::string BuildCommand, CheckCommand;
  std::vector<std::string> Program;
  /// Files that the program writes, to be compared.
  std::vector<std::string> OutputFiles;
  /// Where the caller puts the results. It is not copied.
  std::string Directory;
  double BudgetSeconds = 600;

  std::function<void(const Twine &)> Progress;
  /// Given the profile of the original program.
  std::function<Error(const Experiment &)> SaveProfile;
  /// Given the output of a build or run of the original that failed.
  std::function<void(StringRef Name, StringRef Text)> SaveLog;
};

/// Works on a copy of the working directory. After an error or an interrupt,
/// \p Result holds what was measured.
Error optimize(const OptimizeOptions &Options, Optimization &Result);

} // namespace loopsmith::assist

#endif

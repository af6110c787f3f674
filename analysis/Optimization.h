// What a run of `optimize` tried, and what came of it.

#ifndef LOOPSMITH_ANALYSIS_OPTIMIZATION_H
#define LOOPSMITH_ANALYSIS_OPTIMIZATION_H

#include "analysis/Speedup.h"

#include <optional>
#include <string>

namespace loopsmith {

struct TriedCandidate {
  /// As the directives would read.
  std::string Transformations;
  /// "kept", "no-gain", "outrun", "wrong-output", "failed-run", "failed-build",
  /// "unconfirmed" or "unfinished".
  std::string Verdict = "unfinished";
  std::string Detail;
  /// From one run, over the program with the nests kept before it.
  std::optional<double> FirstRatio;
  /// Only for a candidate that went to paired runs: it, and the program before
  /// it against itself.
  std::optional<Speedup> Gain, Control;
};

struct TriedNest {
  /// Relative to the project's root.
  std::string File;
  unsigned Line = 0;
  std::string Function;
  double Coverage = 0;
  /// Why some or all transformations were not tried.
  std::vector<std::string> Notes;
  std::vector<TriedCandidate> Candidates;
};

struct Optimization {
  std::string BuildCommand;
  std::vector<std::string> Command;
  /// "faster", "no-gain", "out-of-time", "interrupted" or "failed".
  std::string Outcome = "no-gain";
  /// Empty unless the outcome is "faster".
  std::string Patch;
  /// What had been accepted when the run was cut short, and was not confirmed.
  std::string UnconfirmedPatch;
  /// From the confirmation alone: the whole run, and the samples in the nests.
  std::optional<Speedup> Overall, InNests;
  std::optional<double> SecondsBefore, SecondsAfter;
  /// The lines that were compared, and those that change from run to run.
  size_t ComparedLines = 0;
  std::vector<std::string> VaryingLines;
  std::vector<TriedNest> Nests;
  std::vector<std::string> Warnings;
  double Seconds = 0;
};

} // namespace loopsmith

#endif

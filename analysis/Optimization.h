// What a run of `optimize` tried, and what came of it.

#ifndef LOOPSMITH_ANALYSIS_OPTIMIZATION_H
#define LOOPSMITH_ANALYSIS_OPTIMIZATION_H

#include "analysis/Experiment.h"
#include "analysis/Speedup.h"

#include <map>
#include <optional>
#include <string>

namespace loopsmith {

struct TriedCandidate {
  /// As the directives would read.
  std::string Transformations;
  /// "kept", "no-gain", "outrun", "wrong-output", "failed-run", "failed-build",
  /// "unconfirmed", "unfinished", "pruned", "loses-on-input" or "not-tried".
  std::string Verdict = "unfinished";
  std::string Detail;
  /// From one run. For a nest's candidate, it is of the nest's own time.
  std::optional<double> FirstRatio;
  /// Only for a candidate that went to paired runs: it, and the program before
  /// it against itself.
  std::optional<Speedup> Gain, Control;
  /// Of the nest's own time, from the race of its best candidates.
  std::optional<Speedup> NestGain;
};

/// A remedy that is not a chain on one nest.
struct TriedChange : TriedCandidate {
  std::string Solution, Impact;
  bool EditsSource = false;
  /// As its rule estimates it.
  std::optional<double> Expected;
};

/// One step from the original to the whole result.
struct Share {
  /// "patch", or the name of a solution.
  std::string Name;
  /// Over the step before it, from the confirmation.
  Speedup Gain;
  /// What to set, as words for the shell. Empty for the patch.
  std::vector<std::string> CFlags = {}, FortranFlags = {}, LinkFlags = {};
  std::map<std::string, std::string> Environment = {};
  std::string Impact = {};
  /// What is to be done beyond that.
  std::vector<std::string> Steps = {};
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

/// The innermost loops that a build made of the lines that a patch replaces or
/// writes. Paths are relative to the project's root.
struct PatchedLoops {
  std::vector<StaticLoop> Loops;
  std::map<std::string, SourceExcerpt> Sources;
};

struct Optimization {
  std::string BuildCommand;
  std::vector<std::string> Command;
  /// "faster", "faster-by-settings", "no-gain", "out-of-time", "interrupted" or
  /// "failed".
  std::string Outcome = "no-gain";
  /// Empty unless the outcome is "faster".
  std::string Patch;
  /// The same change by change, each with a name for its file.
  std::vector<std::pair<std::string, std::string>> PatchParts;
  PatchedLoops Before, After;
  std::vector<Share> Shares;
  /// Of all the shares together.
  std::optional<Speedup> Total;
  std::optional<double> SecondsWithSettings;
  /// A difference in printed digits that contraction off on both sides removes.
  std::string MovedLine;
  /// The largest relative difference that the tolerance let pass.
  double Deviation = 0;
  /// What had been accepted when the run was cut short, and was not confirmed.
  std::string UnconfirmedPatch;
  /// The patch's, from the confirmation alone: of the whole run, and of the
  /// samples in the nests.
  std::optional<Speedup> Overall, InNests;
  std::optional<double> SecondsBefore, SecondsAfter;
  /// The lines that were compared, and those that change from run to run.
  size_t ComparedLines = 0;
  std::vector<std::string> VaryingLines;
  std::vector<TriedNest> Nests;
  std::vector<TriedChange> Changes;
  std::vector<std::string> Warnings;
  double Seconds = 0;
};

} // namespace loopsmith

#endif

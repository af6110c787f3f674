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
  /// "unconfirmed", "unfinished", "pruned", "loses-on-input", "moves-rounding"
  /// or "not-tried".
  std::string Verdict = "unfinished";
  std::string Detail;
  /// From one run. For a nest's candidate, it is of the nest's own time.
  std::optional<double> FirstRatio;
  /// Only for a candidate that went to paired runs: it, and the program before
  /// it against itself.
  std::optional<Speedup> Gain, Control;
  /// Of the nest's own time, from the race of its best candidates.
  std::optional<Speedup> NestGain;
  /// Its results differ, but only in floating-point values.
  bool MayOnlyRound = false;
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

/// A faster patch that was not kept, because the compiler then fuses other
/// multiplications and additions.
struct RoundingOffer {
  /// For the original sources.
  std::string Patch;
  Speedup Gain;
  /// The largest relative difference, and the options that would accept it.
  double Deviation = 0, Tolerance = 0, AbsoluteTolerance = 0;
  /// The first difference. Empty if the results have too few digits to show
  /// one.
  std::string Example;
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
  std::optional<RoundingOffer> Offer;
  /// The largest relative difference that the tolerance let pass.
  double Deviation = 0;
  /// What had been accepted when the run was cut short, and was not confirmed.
  std::string UnconfirmedPatch;
  /// The patch's, from the confirmation alone: of the whole run, and of the
  /// samples in the nests.
  std::optional<Speedup> Overall, InNests;
  std::optional<double> SecondsBefore, SecondsAfter;
  /// A resumed search found that what was kept before changes results.
  bool RefutesEarlier = false;
  /// As the option --confinement names it.
  std::string Confinement;
  size_t ComparedLines = 0;
  /// VaryingLines were left out; NoisyValues were held to their own spread.
  std::vector<std::string> ComparedFiles, VaryingLines, NoisyValues;
  std::vector<TriedNest> Nests;
  std::vector<TriedChange> Changes;
  std::vector<std::string> Warnings;
  double Seconds = 0;
};

} // namespace loopsmith

#endif

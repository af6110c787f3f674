// What a run of `optimize` tried, and what came of it.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_OPTIMIZATION_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_OPTIMIZATION_H

#include "analysis/experiment/Experiment.h"
#include "analysis/experiment/PatchSeries.h"

#include <map>
#include <optional>
#include <set>
#include <string>

namespace loopsmith {

struct TriedCandidate {
  /// docs/optimize.md explains each.
  enum Kind {
    Kept,
    NoGain,
    Inconclusive,
    Outrun,
    WrongOutput,
    FailedRun,
    FailedBuild,
    Pruned,
    LosesOnInput,
    MovesRounding,
    NotTried,
    Unconfirmed,
    Unfinished
  };
  static constexpr const char *VerdictNames[] = {
      "kept",           "no-gain",        "inconclusive", "outrun",
      "wrong-output",   "failed-run",     "failed-build", "pruned",
      "loses-on-input", "moves-rounding", "not-tried",    "unconfirmed",
      "unfinished"};

  /// As the directives would read.
  std::string Transformations;
  Kind Verdict = Unfinished;
  std::string Detail;
  /// From one run or round. For a nest's candidate, it is of the nest's own
  /// time.
  std::optional<double> FirstRatio;
  /// Only for a candidate that went to paired whole runs: it, and the program
  /// before it against itself.
  std::optional<Speedup> Gain, Control;
  /// Of the nest's own time, measured in place.
  std::optional<Speedup> NestGain;
  /// How often it was compared in place, and the most bytes in one comparison.
  uint64_t Checks = 0, ComparedBytes = 0;
  /// Its results differ, but only in floating-point values.
  bool MayOnlyRound = false;
  /// Why loops of its new code are scalar: the rules of their issues, or
  /// "overlap" for a loop that has none.
  std::vector<std::string> Roadblocks;
  /// The further seconds that should settle it, if time was lacking.
  std::optional<double> SecondsNeeded;

  void reject(Kind Why, std::string Cause) {
    Verdict = Why;
    Detail = std::move(Cause);
  }
  /// It was found to be wrong or unfit, whatever its speed.
  bool isRejected() const {
    return Verdict >= WrongOutput && Verdict <= MovesRounding;
  }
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
  /// The gain was not measured on whole runs.
  bool IsProjected = false;
};

struct TriedNest {
  /// Relative to the project's root.
  std::string File;
  unsigned Line = 0;
  std::string Function;
  double Coverage = 0;
  /// Why some or all transformations were not tried.
  std::vector<std::string> Notes = {};
  std::vector<TriedCandidate> Candidates = {};
  /// Why its state cannot be saved and compared in place, if it cannot.
  std::string WhyUnchecked = {};
  /// Of the elapsed time, by its timers.
  std::optional<double> ElapsedShare = {};
};

/// The innermost loops that a build made of the lines that a patch replaces or
/// writes. Paths are relative to the project's root.
struct PatchedLoops {
  std::vector<StaticLoop> Loops;
  /// The indices of those that are the original, kept as a fallback.
  std::set<size_t> Fallbacks;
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

/// What threads have added to a patch, or could add.
struct ThreadOutcome {
  /// As many as the runs had. 0 without --threads.
  unsigned Count = 0;
  /// The patch starts threads; and the user's build lacks the flag for that.
  bool AreUsed = false, NeedFlag = false;
  /// The limit of the stack that the runs had, if that flag needed a larger
  /// one.
  std::optional<uint64_t> StackKilobytes;
  /// The patch against the original, both on one thread; and the patch on Count
  /// threads against itself on one.
  std::optional<Speedup> OnOneThread, FromThreads;
  bool AreProjected = false;
  /// The numbers of threads on which the patch was compared.
  std::set<unsigned> ComparedOn;
  /// What the race detector has seen, or why it did not run.
  std::string RaceCheck;
  /// Without --threads: the nests that could get threads, and their share of
  /// the time.
  std::vector<std::string> Possible;
  double PossibleShare = 0;
};

struct Optimization {
  enum Kind {
    Faster,
    FasterBySettings,
    NoGain,
    Inconclusive,
    OutOfTime,
    Interrupted,
    Failed
  };
  static constexpr const char *OutcomeNames[] = {
      "faster",      "faster-by-settings", "no-gain", "inconclusive",
      "out-of-time", "interrupted",        "failed"};

  std::string BuildCommand;
  std::vector<std::string> Command;
  Kind Outcome = NoGain;
  /// The budget that should settle what is still open.
  std::optional<double> BudgetNeeded;
  SearchSettings Settings;
  ThreadOutcome Threads;
  /// Empty unless a gain was confirmed.
  PatchSeries Fastest;
  /// Empty unless it is much shorter, and projected to have this share of the
  /// speed.
  PatchSeries Smallest;
  double SpeedOfSmallest = 0;
  PatchedLoops Before, After;
  std::vector<Share> Shares;
  /// Of all the shares together.
  std::optional<Speedup> Total;
  /// Total was not measured on whole runs.
  bool IsProjected = false;
  /// The patch's gain on the whole program, from its nests' gains and shares.
  std::optional<Speedup> Projected;
  /// If Projected is from the start of the run instead: what was timed there.
  std::string PatchPace;
  /// The nests were timed and checked from the run's start for so long. If the
  /// run's end was seen, so was all of it.
  double SeenSeconds = 0;
  bool SawEnd = false;
  /// The original ran to its end within the budget. If not, it was stopped
  /// after SecondsBefore at the least.
  bool RanWhole = true;
  /// It was stopped before a hot nest had run.
  bool MissedHotCode = false;
  /// Without whole runs: what the settings were timed and compared on.
  std::string PaceCheck;
  /// Why whole runs have nothing to compare, if they have not.
  std::string WhyNoOutput;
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
  /// VaryingLines as the original printed them.
  std::vector<std::string> LeftOut;
  std::vector<TriedNest> Nests;
  std::vector<TriedChange> Changes;
  std::vector<std::string> Warnings;
  double Seconds = 0;
};

} // namespace loopsmith

#endif

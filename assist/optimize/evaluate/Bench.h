// Runs versions of the program under equal conditions, and judges their output.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_BENCH_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_BENCH_H

#include "analysis/profile/LineProfile.h"
#include "assist/optimize/evaluate/OptimizeOptions.h"
#include "assist/optimize/workspace/Builder.h"
#include "assist/optimize/workspace/SourceWords.h"
#include "support/Clocks.h"

#include <deque>

namespace loopsmith::assist {

struct RunResult {
  /// Differs is for a run that succeeded, and passed the user's check, but
  /// gave other floating-point values.
  enum { Good, Differs, WrongOutput, Failed } Verdict = Good;
  /// What went wrong: "the program was killed by signal 11".
  std::string Problem;
  double Seconds = 0;
  ProcessResult Ended = {};
  /// Only if it was asked for.
  LineProfile Profile = {};
  results::Outputs Produced = {};
  /// The largest relative difference from the original's results.
  double Deviation = 0;
  /// For Differs: what would let it pass.
  results::Tolerance Needed = {};

  /// Unless it is Good.
  TriedCandidate::Kind fault() const {
    return Verdict == Failed ? TriedCandidate::FailedRun
                             : TriedCandidate::WrongOutput;
  }
};

struct RunOptions {
  /// Also runs the user's check. The sources must be those of this build.
  bool Check = false;
  bool Sample = false;
  /// Before output is called wrong, runs the original once more.
  bool Recheck = true;
  /// An index in OptimizeOptions::Inputs, or from Bench::addBaseline().
  size_t Input = 0;
  /// It counts for PGO, which slows threads down many times over.
  bool IsTraining = false;
  /// If not 0, it runs on so many threads, whatever its baseline has.
  unsigned Threads = 0;
};

struct Profiles {
  Experiment Run;
  /// Of all processes, also on other nodes.
  LineProfile Lines;
};

/// An error means that no more can be measured: an interrupt, the end of the
/// budget, a full disk. A version that misbehaves is no error.
class Bench {
public:
  Bench(Workspace &Space, const OptimizeOptions &Options, double Deadline)
      : Builds(Space, Options.BuildCommand, Deadline), Space(Space),
        Options(Options), Deadline(Deadline) {}

  /// \p Reuses is as for Builder::buildOriginal().
  Error buildOriginal(bool Reuses);
  /// Profiles the original, and stops it if it runs too long for whole runs to
  /// fit the budget.
  Error profileOriginal(Profiles &Into);
  /// Takes the original's time from a run that was made earlier.
  void adopt(const ProcessResult &Earlier);
  /// After either of the two: learns the original's output and time on each
  /// input. If runs are dear, it learns more only when a difference calls for
  /// it.
  Error learnOriginal();
  /// Learns the same of another build of the original, on \p Threads threads
  /// unless that is 0. Returns the value for RunOptions::Input.
  Expected<size_t> addBaseline(size_t Input, const Build &Version,
                               unsigned Threads);
  /// With \p InDepth, also measures what the rules could still need.
  Error profile(const Build &Version, bool InDepth, Profiles &Into);
  Expected<RunResult> run(const Build &Version, RunOptions How = {});
  /// Runs until the program ends or \p IsEnough says so, and looks at no
  /// output. Gives how the program failed, or nothing if it ended well or was
  /// stopped.
  /// \p Threads is 0 for the user's own number; \p Preload may be empty.
  Expected<std::string> runPartly(const Build &Version, size_t Input,
                                  unsigned Threads, const std::string &Preload,
                                  llvm::function_ref<bool()> IsEnough);

  const Build &original() const { return Original; }
  double originalSeconds(size_t Input = 0) const {
    return Baselines[Input].Seconds;
  }
  /// A whole run on each input fits the budget. If not, originalSeconds() is
  /// only how long the original was seen to run.
  bool runsWhole() const { return RunsWhole; }
  /// The profile is of a whole run, which may be an earlier one.
  bool hasSeenEnd() const { return Baselines[0].Status.has_value(); }
  /// The least budget that would fit a run of so many seconds.
  static double budgetFor(double Seconds);
  /// Of the original, on the first input.
  int exitStatus() const { return Baselines[0].Status.value_or(0); }
  /// Why whole runs have nothing to compare. Empty if they have, as far as is
  /// known.
  std::string whyNoOutput() const;
  /// Null until the original has run.
  const results::Reference *reference(size_t Input = 0) const {
    return Input < Baselines.size() && Baselines[Input].Runs
               ? &Baselines[Input].Known
               : nullptr;
  }
  /// Fills in what whole runs compare, and what they leave out.
  void reportComparison(Optimization &Into) const;
  const SourceWords &words() const;
  /// Of the budget, for a run that itself takes \p Seconds. Preparing a run and
  /// comparing its files can take longer than that.
  double costOf(double Seconds) const { return Seconds + Overhead; }
  double secondsLeft() const { return Deadline - monotonicSeconds(); }
  /// An error if there was an interrupt or the budget is spent.
  Error checkStop() const;

  Builder Builds;
  const Workspace &Space;
  const OptimizeOptions &Options;
  /// How many threads a run has unless it asks for others. 0 leaves that to the
  /// environment.
  unsigned Threads = Options.Threads;

private:
  /// One way to run the original, and what it then gives.
  struct Baseline {
    size_t Input;
    Build Original;
    unsigned Threads;
    results::Reference Known;
    double Seconds = 0;
    /// Absent until a run has ended.
    std::optional<int> Status = {};
    /// How many it has learned from, and whether one had a slow clock.
    unsigned Runs = 0;
    bool KnowsTimings = false;
  };
  using Launcher = llvm::function_ref<Expected<ProcessResult>(ProcessSpec &)>;

  Expected<ProcessSpec> beginRun(const Build &Version, size_t Input,
                                 unsigned Threads) const;
  Expected<ProcessSpec> beginRun(const Build &Version, RunOptions How) const;
  std::string findFailure(const Baseline &Way,
                          const ProcessResult &Ended) const;
  Expected<RunResult> sample(const Build &Version, bool InDepth, RunOptions How,
                             Profiles &Into);
  Expected<RunResult> execute(const Build &Version, RunOptions How,
                              Launcher Launch = {});
  Error collect(const ProcessSpec &Spec, const FileStates &Before, bool Check,
                RunResult &Into) const;
  Error addEmptyBaseline(size_t Input, const Build &Version, unsigned Threads);
  Error learn(size_t Index, const RunResult &Run);
  Error learnFrom(size_t Index);
  Error learnTimings(size_t Index);
  Error learnFully(size_t Index);
  bool isCheap(double Seconds) const;
  /// One more run that may explain \p Found. False if none is worth making.
  Expected<bool> learnMore(size_t Index, const results::Difference &Found,
                           unsigned Tries);

  double Deadline, Overhead = 0;
  bool RunsWhole = true;
  Build Original;
  /// Those of the user's own build and environment come first.
  std::deque<Baseline> Baselines;
  mutable std::optional<SourceWords> Words;
};

} // namespace loopsmith::assist

#endif

// Runs versions of the program under equal conditions, and judges their output.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_BENCH_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_BENCH_H

#include "analysis/LineProfile.h"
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
  /// Only if it was asked for.
  LineProfile Profile = {};
  results::Outputs Produced = {};
  /// The largest relative difference from the original's results.
  double Deviation = 0;
  /// For Differs: what would let it pass.
  results::Tolerance Needed = {};
  /// As for ProcessResult.
  bool HasBadStatus = false;

  /// For TriedCandidate::Verdict, unless it is Good.
  const char *fault() const {
    return Verdict == Failed ? "failed-run" : "wrong-output";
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
};

struct Profiles {
  Experiment Run;
  /// Of all processes, also on other nodes.
  LineProfile Lines;
  /// Of runs that were sampled as the candidates' will be.
  std::vector<LineProfile> Plain;
};

/// An error means that no more can be measured: an interrupt, the end of the
/// budget, a full disk. A version that misbehaves is no error.
class Bench {
public:
  Bench(Workspace &Space, const OptimizeOptions &Options, double Deadline)
      : Builds(Space, Options.BuildCommand, Deadline), Space(Space),
        Options(Options), Deadline(Deadline) {}

  /// Builds the original, and learns its output and time on each input.
  Error learnOriginal(Profiles &Into);
  /// Learns the same of another build of the original, on \p Threads threads
  /// unless that is 0. Returns the value for RunOptions::Input.
  Expected<size_t> addBaseline(size_t Input, const Build &Version,
                               unsigned Threads);
  /// With \p InDepth, also measures what the rules could still need.
  Error profile(const Build &Version, bool InDepth, Profiles &Into);
  Expected<RunResult> run(const Build &Version, RunOptions How = {});

  const Build &original() const { return Original; }
  double originalSeconds(size_t Input = 0) const {
    return Baselines[Input].Seconds;
  }
  /// Null until the original has run.
  const results::Reference *reference(size_t Input = 0) const {
    return Input < Baselines.size() ? &Baselines[Input].Known : nullptr;
  }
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

private:
  /// One way to run the original, and what it then gives.
  struct Baseline {
    size_t Input;
    Build Original;
    unsigned Threads;
    results::Reference Known;
    double Seconds = 0;
  };
  using Launcher = llvm::function_ref<Expected<ProcessResult>(ProcessSpec &)>;

  Expected<ProcessSpec> beginRun(const Build &Version, RunOptions How) const;
  Expected<RunResult> execute(const Build &Version, RunOptions How,
                              Launcher Launch = {});
  Error collect(const ProcessSpec &Spec, const FileStates &Before, bool Check,
                RunResult &Into) const;
  Expected<RunResult> learnFrom(RunOptions How);
  Error learnTimings(size_t Index);
  /// With \p Sampled, the runs are sampled.
  Error learnBaseline(size_t Input, const Build &Version, unsigned Threads,
                      std::vector<LineProfile> *Sampled);

  double Deadline, Overhead = 0;
  Build Original;
  /// Those of the user's own build and environment come first.
  std::deque<Baseline> Baselines;
  mutable std::optional<SourceWords> Words;
};

} // namespace loopsmith::assist

#endif

// Runs versions of the program under equal conditions, and judges their output.

#ifndef LOOPSMITH_ASSIST_TUNE_BENCH_H
#define LOOPSMITH_ASSIST_TUNE_BENCH_H

#include "analysis/LineProfile.h"
#include "assist/tune/Builder.h"
#include "assist/tune/Optimizer.h"
#include "support/Clocks.h"

namespace loopsmith::assist {

struct RunResult {
  /// Differs is for a run that succeeded, and passed the user's check, but
  /// printed other fractions.
  enum { Good, Differs, WrongOutput, Failed } Verdict = Good;
  /// What went wrong: "the program was killed by signal 11".
  std::string Problem;
  double Seconds = 0;
  /// Only if it was asked for.
  LineProfile Profile = {};
  Outputs Produced = {};
  /// As for Reference::difference.
  double Deviation = 0;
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
  /// An index in OptimizeOptions::Inputs.
  size_t Input = 0;
  /// It counts for PGO, which slows threads down many times over.
  bool IsTraining = false;
};

struct Baseline {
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
  Bench(const Workspace &Space, const OptimizeOptions &Options, double Deadline)
      : Builds(Space, Options.BuildCommand, Deadline), Space(Space),
        Options(Options), Deadline(Deadline), Inputs(Options.Inputs.size()) {}

  /// Builds the original, and learns its output and time on each input.
  Error learnOriginal(Baseline &Into);
  /// With \p InDepth, also measures what the rules could still need.
  Error profile(const Build &Version, bool InDepth, Baseline &Into);
  Expected<RunResult> run(const Build &Version, RunOptions How = {});

  const Build &original() const { return Original; }
  double originalSeconds(size_t Input = 0) const {
    return Inputs[Input].Seconds;
  }
  const Reference &reference(size_t Input = 0) const {
    return Inputs[Input].Known;
  }
  double secondsLeft() const { return Deadline - monotonicSeconds(); }
  /// An error if there was an interrupt or the budget is spent.
  Error checkStop() const;

  Builder Builds;
  const Workspace &Space;
  const OptimizeOptions &Options;

private:
  struct KnownInput {
    Reference Known;
    double Seconds = 0;
  };
  using Launcher = llvm::function_ref<Expected<ProcessResult>(ProcessSpec &)>;

  Expected<RunResult> execute(const Build &Version, RunOptions How,
                              Launcher Launch = {});
  Error collect(const ProcessSpec &Spec, const FileTimes &Before, bool Check,
                RunResult &Into) const;
  Expected<RunResult> learnFrom(RunOptions How);
  Error learnTimings(size_t Input);

  double Deadline;
  Build Original;
  std::vector<KnownInput> Inputs;
};

} // namespace loopsmith::assist

#endif

// Runs versions of the program under equal conditions, and judges their output.

#ifndef LOOPSMITH_ASSIST_TUNE_BENCH_H
#define LOOPSMITH_ASSIST_TUNE_BENCH_H

#include "analysis/LineProfile.h"
#include "assist/tune/Builder.h"
#include "assist/tune/Optimizer.h"
#include "assist/tune/Reference.h"

namespace loopsmith::assist {

struct RunResult {
  enum { Good, WrongOutput, Failed } Verdict = Good;
  /// What went wrong: "the program was killed by signal 11".
  std::string Problem;
  double Seconds = 0;
  /// Only if it was asked for.
  LineProfile Profile;
};

struct RunOptions {
  /// Also runs the user's check. The sources must be those of this build.
  bool Check = false;
  bool Sample = false;
  /// Before output is called wrong, runs the original once more.
  bool Recheck = true;
};

/// An error means that no more can be measured: an interrupt, the end of the
/// budget, a full disk. A version that misbehaves is no error.
class Bench {
public:
  Bench(const Workspace &Space, const OptimizeOptions &Options, double Deadline)
      : Builds(Space, Options.BuildCommand, Deadline), Space(Space),
        Options(Options), Deadline(Deadline) {}

  /// Builds and profiles the original, and learns its output and time.
  Expected<LineProfile> measureOriginal();
  Expected<RunResult> run(const Build &Version, RunOptions How = {});

  const Build &original() const { return Original; }
  double originalSeconds() const { return OriginalSeconds; }
  const Reference &reference() const { return Known; }
  double secondsLeft() const { return Deadline - monotonicSeconds(); }
  /// An error if there was an interrupt or the budget is spent.
  Error checkStop() const;

  Builder Builds;

private:
  struct RawRun {
    RunResult Result;
    Outputs Produced;
  };
  using Launcher = llvm::function_ref<Expected<ProcessResult>(ProcessSpec &)>;

  Expected<RawRun> execute(const Build &Version, bool Check, Launcher Launch);
  Error collect(const ProcessSpec &Spec, const FileTimes &Before, bool Check,
                RawRun &Into) const;
  Expected<double> learnFrom(bool Check, Launcher Launch);
  Error learnTimings();

  const Workspace &Space;
  const OptimizeOptions &Options;
  double Deadline, OriginalSeconds = 0;
  Build Original;
  Reference Known;
};

} // namespace loopsmith::assist

#endif

#include "assist/tune/Bench.h"

#include "analysis/RunExperiment.h"
#include "support/Interrupt.h"

#include "llvm/Support/FileSystem.h"

namespace fs = llvm::sys::fs;

namespace loopsmith::assist {

/// A version that takes this much longer than the original is taken to hang.
constexpr double HangFactor = 4, HangSlackSeconds = 2;

static Expected<ProcessResult> launchPlainly(ProcessSpec &Spec) {
  return runProcess(Spec);
}

Error Bench::checkStop() const {
  if (interruptSignal())
    return failure("interrupted");
  if (secondsLeft() <= 0)
    return failure("the budget is spent; raise --budget");
  return Error::success();
}

Error Bench::collect(const ProcessSpec &Spec, const FileTimes &Before,
                     bool Check, RawRun &Into) const {
  auto Take = [&](const std::string &Name, const std::string &Path) {
    return readFile(Path).moveInto(Into.Produced[Name]);
  };
  auto Fail = [&](const std::string &Problem) {
    if (Into.Result.Problem.empty())
      Into.Result = {RunResult::WrongOutput, Problem, Into.Result.Seconds, {}};
    return Error::success();
  };
  if (Error Failed =
          joinErrors(Take("stdout", Spec.Stdout), Take("stderr", Spec.Stderr)))
    return Failed;
  for (const std::string &Name : Options.OutputFiles) {
    std::string Path = canonicalPath(Space.intoCopy(Name), Space.root());
    fs::file_status Status;
    auto Old = Before.find(Path);
    if (fs::status(Path, Status) ||
        (Old != Before.end() &&
         Old->second == Status.getLastModificationTime()))
      return Fail("the program did not write '" + Name + "'");
    if (Error Failed = Take(Name, Path))
      return Failed;
  }
  if (!Check || Options.CheckCommand.empty() || !Into.Result.Problem.empty())
    return Error::success();
  ProcessSpec Checker = Space.specFor({"sh", "-c", Options.CheckCommand});
  Checker.Stdin = Spec.Stdout;
  Checker.Stdout = Checker.Stderr = Space.scratchPath("check");
  Checker.TimeoutSeconds = secondsLeft();
  Expected<ProcessResult> Verdict = runProcess(Checker);
  if (!Verdict)
    return Verdict.takeError();
  if (Error Failed = Take("--check", Checker.Stdout))
    return Failed;
  if (!Verdict->succeeded())
    return Fail("the --check command " + Verdict->describe());
  return Error::success();
}

Expected<Bench::RawRun> Bench::execute(const Build &Version, bool Check,
                                       Launcher Launch) {
  if (Error Failed = checkStop())
    return Failed;
  if (Error Failed = Builds.install(Version))
    return Failed;
  FileTimes Before = Space.listFiles();
  ProcessSpec Spec = Space.specFor(Options.Program);
  // Input from a file can be given to every run; a terminal's or pipe's cannot.
  if (fs::is_regular_file("/dev/stdin"))
    Spec.Stdin = canonicalPath("/dev/stdin");
  Spec.Stdout = Space.scratchPath("stdout");
  Spec.Stderr = Space.scratchPath("stderr");
  Spec.TimeoutSeconds = secondsLeft();
  if (OriginalSeconds > 0)
    Spec.TimeoutSeconds = std::min(secondsLeft(), HangFactor * OriginalSeconds +
                                                      HangSlackSeconds);
  Expected<ProcessResult> Ended = Launch(Spec);
  if (!Ended)
    return failure(Space.intoProject(toString(Ended.takeError())));
  RawRun Run;
  Run.Result.Seconds = Ended->WallSeconds;
  if (!Ended->succeeded()) {
    Run.Result.Verdict = RunResult::Failed;
    Run.Result.Problem = "the program " + Ended->describe();
  }
  if (Error Failed = collect(Spec, Before, Check, Run))
    return Failed;
  if (Run.Result.Verdict != RunResult::Good)
    if (Error Failed = checkStop())
      return Failed;
  if (Error Failed = Space.restore(Before))
    return Failed;
  return Run;
}

Expected<double> Bench::learnFrom(bool Check, Launcher Launch) {
  Expected<RawRun> Run = execute(Original, Check, Launch);
  if (!Run)
    return Run.takeError();
  if (Run->Result.Verdict != RunResult::Good) {
    Options.SaveLog("run.log", Space.intoProject(Run->Produced["stdout"] +
                                                 Run->Produced["stderr"] +
                                                 Run->Produced["--check"]));
    return failure("before any change, " + Run->Result.Problem +
                   "; its output is in '" + Options.Directory + "/run.log'");
  }
  Known.learn(Run->Produced);
  return Run->Result.Seconds;
}

/// A program may not work on a slow clock. It then teaches nothing.
Error Bench::learnTimings() {
  Expected<RawRun> Run = execute(
      Original, /*Check=*/true,
      [&](ProcessSpec &Spec) -> Expected<ProcessResult> {
        if (Error Failed = Space.preload(Spec, "libloopsmith-slow-clock.so"))
          return Failed;
        return runProcess(Spec);
      });
  if (!Run)
    return Run.takeError();
  if (Run->Result.Verdict == RunResult::Good)
    Known.learn(Run->Produced);
  return Error::success();
}

Expected<LineProfile> Bench::measureOriginal() {
  Options.Progress("building a copy of the project");
  if (Error Failed = Builds.buildOriginal().moveInto(Original)) {
    Options.SaveLog("build.log", Builds.log());
    return failure(toString(std::move(Failed)) + " (see '" + Options.Directory +
                   "/build.log')");
  }
  Options.Progress("profiling the original");
  LineProfile Lines;
  auto Profile = [&](ProcessSpec &Spec) -> Expected<ProcessResult> {
    Expected<Experiment> Run = runExperiment(Spec);
    if (!Run)
      return Run.takeError();
    Run->Raw.forEach(
        [&](const SampledRun &Only, StringRef) { Lines = profileLines(Only); });
    if (Error Failed = Options.SaveProfile(*Run))
      return Failed;
    return Run->Result;
  };
  if (Error Failed = learnFrom(true, Profile).moveInto(OriginalSeconds))
    return Failed;
  Options.Progress("running it twice more, to learn what varies in its output");
  double Second = 0;
  if (Error Failed = learnFrom(true, launchPlainly).moveInto(Second))
    return Failed;
  OriginalSeconds = (OriginalSeconds + Second) / 2;
  if (Error Failed = learnTimings())
    return Failed;
  return Lines;
}

Expected<RunResult> Bench::run(const Build &Version, RunOptions How) {
  LineProfile Lines;
  auto Sample = [&](ProcessSpec &Spec) -> Expected<ProcessResult> {
    if (Error Failed = profileLines(Spec).moveInto(Lines))
      return Failed;
    return Lines.Result;
  };
  Expected<RawRun> Run = How.Sample
                             ? execute(Version, How.Check, Sample)
                             : execute(Version, How.Check, launchPlainly);
  if (!Run)
    return Run.takeError();
  Run->Result.Profile = std::move(Lines);
  if (Run->Result.Verdict != RunResult::Good)
    return Run->Result;
  if (&Version == &Original)
    Known.learn(Run->Produced);
  // The original's output may have moved on too, as a date does.
  if (How.Recheck && Known.difference(Run->Produced))
    if (Error Failed = learnFrom(false, launchPlainly).takeError())
      return Failed;
  if (std::optional<std::string> Found = Known.difference(Run->Produced)) {
    Run->Result.Verdict = RunResult::WrongOutput;
    Run->Result.Problem = Space.intoProject(*Found);
  }
  return Run->Result;
}

} // namespace loopsmith::assist

#include "assist/tune/Bench.h"

#include "analysis/RunExperiment.h"
#include "support/Interrupt.h"

#include "llvm/Support/FileSystem.h"

#include <cmath>

namespace fs = llvm::sys::fs;

namespace loopsmith::assist {

/// A version that takes this much longer than the original is taken to hang.
constexpr double HangFactor = 4, HangSlackSeconds = 2;
/// Of the time that is left.
constexpr double ShareOfTraining = 0.25;

Error Bench::checkStop() const {
  if (interruptSignal())
    return failure("interrupted");
  if (secondsLeft() <= 0)
    return failure("the budget is spent; raise --budget");
  return Error::success();
}

Error Bench::collect(const ProcessSpec &Spec, const FileTimes &Before,
                     bool Check, RunResult &Into) const {
  auto Take = [&](const std::string &Name, const std::string &Path) {
    return readFile(Path).moveInto(Into.Produced[Name]);
  };
  auto Fail = [&](const std::string &Problem) {
    if (Into.Problem.empty()) {
      Into.Verdict = RunResult::WrongOutput;
      Into.Problem = Problem;
    }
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
  if (!Check || Options.CheckCommand.empty() || !Into.Problem.empty())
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

Expected<RunResult> Bench::execute(const Build &Version, RunOptions How,
                                   Launcher Launch) {
  if (Error Failed = checkStop())
    return Failed;
  if (Error Failed = Builds.install(Version))
    return Failed;
  FileTimes Before = Space.listFiles();
  std::vector<std::string> Words = Options.Launcher;
  llvm::append_range(Words, Options.Inputs[How.Input]);
  ProcessSpec Spec = Space.specFor(Words);
  for (const auto &[Name, Value] : Version.Environment)
    Spec.Environment[Name] = Value;
  // Input from a file can be given to every run; a terminal's or pipe's cannot.
  if (fs::is_regular_file("/dev/stdin"))
    Spec.Stdin = canonicalPath("/dev/stdin");
  Spec.Stdout = Space.scratchPath("stdout");
  Spec.Stderr = Space.scratchPath("stderr");
  Spec.TimeoutSeconds = secondsLeft();
  if (double Usual = originalSeconds(How.Input); Usual > 0)
    Spec.TimeoutSeconds =
        std::min(secondsLeft(), HangFactor * Usual + HangSlackSeconds);
  if (How.IsTraining)
    Spec.TimeoutSeconds =
        std::max(*Spec.TimeoutSeconds, ShareOfTraining * secondsLeft());
  RunResult Run;
  auto Sample = [&]() -> Expected<ProcessResult> {
    if (Error Failed = profileLines(Spec).moveInto(Run.Profile))
      return Failed;
    return Run.Profile.Result;
  };
  Expected<ProcessResult> Ended = Launch       ? Launch(Spec)
                                  : How.Sample ? Sample()
                                               : runProcess(Spec);
  if (!Ended)
    return failure(Space.intoProject(toString(Ended.takeError())));
  Run.Seconds = Ended->WallSeconds;
  if (!Ended->succeeded()) {
    Run.Verdict = RunResult::Failed;
    Run.Problem = "the program " + Ended->describe();
    Run.HasBadStatus = Ended->hasBadStatus();
  }
  if (Error Failed = collect(Spec, Before, How.Check, Run))
    return Failed;
  if (Run.Verdict != RunResult::Good)
    if (Error Failed = checkStop())
      return Failed;
  if (Error Failed = Space.restore(Before))
    return Failed;
  return Run;
}

Expected<RunResult> Bench::learnFrom(RunOptions How) {
  Expected<RunResult> Run = execute(Original, How);
  if (!Run)
    return Run;
  if (Run->Verdict != RunResult::Good) {
    Options.SaveLog("run.log", Space.intoProject(Run->Produced["stdout"] +
                                                 Run->Produced["stderr"] +
                                                 Run->Produced["--check"]));
    return failure(
        "before any change, " + Run->Problem +
        (Inputs.size() > 1
             ? " as '" + quoteForShell(Options.Inputs[How.Input]) + "'"
             : "") +
        "; its output is in '" + Options.Directory + "/run.log'" +
        (Run->HasBadStatus
             ? ". If that status is normal, make it part of the output: -- sh "
               "-c 'PROGRAM ARGS; echo $?'"
             : ""));
  }
  Inputs[How.Input].Known.learn(Run->Produced);
  return Run;
}

/// A program may not work on a slow clock. It then teaches nothing.
Error Bench::learnTimings(size_t Input) {
  Expected<RunResult> Run = execute(
      Original, {/*Check=*/true, false, false, Input},
      [&](ProcessSpec &Spec) -> Expected<ProcessResult> {
        if (Error Failed = Space.preload(Spec, "libloopsmith-slow-clock.so"))
          return Failed;
        return runProcess(Spec);
      });
  if (Run && Run->Verdict == RunResult::Good)
    Inputs[Input].Known.learn(Run->Produced);
  return Run.takeError();
}

Error Bench::learnOriginal(Baseline &Into) {
  Options.Progress("building a copy of the project");
  if (Error Failed = Builds.buildOriginal().moveInto(Original)) {
    Options.SaveLog("build.log", Builds.log());
    return failure(toString(std::move(Failed)) + " (see '" + Options.Directory +
                   "/build.log')" +
                   (Builds.hadBadStatus()
                        ? "; run from the project's root, and give --build the "
                          "whole command that you build with, in quotes"
                        : ""));
  }
  Options.Progress("running the original, to learn what varies in its output");
  for (size_t Input = 0; Input < Inputs.size(); ++Input) {
    double Sum = 0;
    for (int Count = 0; Count < 2; ++Count) {
      Expected<RunResult> Run =
          learnFrom({/*Check=*/true, /*Sample=*/Input == 0, false, Input});
      if (!Run)
        return Run.takeError();
      Sum += Run->Seconds;
      if (Input == 0)
        Into.Plain.push_back(std::move(Run->Profile));
    }
    Inputs[Input].Seconds = Sum / 2;
    if (Error Failed = learnTimings(Input))
      return Failed;
  }
  return Error::success();
}

Error Bench::profile(const Build &Version, bool InDepth, Baseline &Into) {
  constexpr uint64_t TraceBytes = 100'000'000;
  ExperimentOptions How;
  How.Level = InDepth ? Depth::Auto : Depth::Sample;
  How.Rules = Options.Rules;
  How.Progress = Options.Progress;
  How.Directory = Space.scratchPath("profile");
  How.Sampling.InDepth = true;
  How.Sampling.Interfaces = (1U << std::size(InterfaceNames)) - 1;
  How.Sampling.TraceBytes = TraceBytes;
  (void)fs::create_directory(How.Directory);
  auto Launch = [&](ProcessSpec Spec) -> Expected<ProcessResult> {
    auto Program = Spec.Words.begin() + Options.Launcher.size();
    How.Launcher.assign(Spec.Words.begin(), Program);
    Spec.Words.erase(Spec.Words.begin(), Program);
    if (Error Failed = runExperiment(Spec, How).moveInto(Into.Run))
      return Failed;
    Into.Lines = {};
    Into.Run.Raw.forEach([&](const SampledRun &Rank, StringRef) {
      LineProfile Own = profileLines(Rank);
      Into.Lines.Samples += Own.Samples;
      llvm::append_range(Into.Lines.Places, Own.Places);
    });
    return Into.Run.Result;
  };
  return execute(Version, {}, Launch).takeError();
}

Expected<RunResult> Bench::run(const Build &Version, RunOptions How) {
  Expected<RunResult> Run = execute(Version, How);
  if (!Run || Run->Verdict != RunResult::Good)
    return Run;
  Reference &Known = Inputs[How.Input].Known;
  if (Version.Folder == Original.Folder && Version.Environment.empty())
    Known.learn(Run->Produced);
  auto Difference = [&] {
    return Known.difference(
        Run->Produced, Options.Allowed.value_or(Tolerance()), &Run->Deviation);
  };
  if (auto Moved = Version.Moved.find(How.Input);
      !Difference() || (Moved != Version.Moved.end() &&
                        !Moved->second->difference(Run->Produced)))
    return Run;
  // The original's output may have moved on too, as a date does.
  if (How.Recheck)
    if (Error Failed = learnFrom({false, false, false, How.Input}).takeError())
      return Failed;
  if (std::optional<std::string> Found = Difference()) {
    Run->Verdict = Known.difference(Run->Produced, {0, HUGE_VAL})
                       ? RunResult::WrongOutput
                       : RunResult::Differs;
    Run->Problem = Space.intoProject(*Found);
  }
  return Run;
}

} // namespace loopsmith::assist

#include "assist/optimize/evaluate/Bench.h"

#include "analysis/RunExperiment.h"
#include "assist/optimize/evaluate/RunOutputs.h"
#include "support/Interrupt.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;

namespace loopsmith::assist {

/// A version that takes this much longer than the original is taken to hang.
constexpr double HangFactor = 4, HangSlackSeconds = 2;
/// Of the time that is left.
constexpr double ShareOfTraining = 0.25;
/// Two runs of the original show what varies, and more how much.
constexpr unsigned FewestBaselineRuns = 2, NoisyBaselineRuns = 7;

Error Bench::checkStop() const {
  if (interruptSignal())
    return failure("interrupted");
  if (secondsLeft() <= 0)
    return failure("the budget is spent; raise --budget");
  return Error::success();
}

const SourceWords &Bench::words() const {
  return Words ? *Words : Words.emplace(Space, Builds.otherSources());
}

Error Bench::collect(const ProcessSpec &Spec, const FileStates &Before,
                     bool Check, RunResult &Into) const {
  auto Fail = [&](const std::string &Problem) {
    Into.Verdict = RunResult::WrongOutput;
    Into.Problem = Problem;
    return Error::success();
  };
  if (Error Failed = joinErrors(Into.Produced.add("stdout", Spec.Stdout),
                                Into.Produced.add("stderr", Spec.Stderr)))
    return Failed;
  if (Into.Verdict != RunResult::Good)
    return Error::success();
  if (auto Name = findUnwritten(Space, Before, Options.OutputFiles))
    return Fail("the program did not write '" + *Name + "'");
  if (Error Failed = addWrittenFiles(Space, Before, Into.Produced))
    return Failed;
  if (!Check || Options.CheckCommand.empty())
    return Error::success();
  ProcessSpec Checker =
      Space.specFor({"sh", "-c", Options.CheckCommand}, Activity::Run);
  Checker.Stdin = Spec.Stdout;
  Checker.Stdout = Checker.Stderr = Space.scratchPath("check");
  Checker.TimeoutSeconds = secondsLeft();
  Expected<ProcessResult> Verdict = runProcess(Checker);
  if (!Verdict)
    return Verdict.takeError();
  if (Error Failed = Into.Produced.add("--check", Checker.Stdout))
    return Failed;
  if (!Verdict->succeeded())
    return Fail("the --check command " + Verdict->describe());
  return Error::success();
}

Expected<ProcessSpec> Bench::beginRun(const Build &Version,
                                      RunOptions How) const {
  if (Error Failed = checkStop())
    return Failed;
  if (Error Failed = Builds.install(Version))
    return Failed;
  const Baseline &Way = Baselines[How.Input];
  std::vector<std::string> Command = Space.sandbox().launcher();
  llvm::append_range(
      Command, Space.specFor(Options.Inputs[Way.Input], Activity::Run).Words);
  ProcessSpec Spec = Space.specFor(Command, Activity::Run);
  for (const auto &[Name, Value] : Version.Environment)
    Spec.Environment[Name] = Value;
  // In a copy, the loader would find the real file of a rebuilt library.
  for (const std::string &Path : Version.Products)
    if (Space.root() != Space.project() && StringRef(Path).contains(".so")) {
      const char *Given = getenv("LD_LIBRARY_PATH");
      std::string &List =
          Spec.Environment.emplace("LD_LIBRARY_PATH", Given ? Given : "")
              .first->second;
      List = llvm::sys::path::parent_path(Path).str() +
             (List.empty() ? "" : ":" + List);
    }
  if (Way.Threads) {
    for (const char *Name :
         {"LOOPSMITH_THREADS", "OMP_NUM_THREADS", "OMP_THREAD_LIMIT"})
      Spec.Environment[Name] = std::to_string(Way.Threads);
    // There may be more threads than cores.
    Spec.Environment["OMP_WAIT_POLICY"] = "passive";
    if (Error Failed = Space.preload(Spec, "libloopsmith-thread-count.so"))
      return Failed;
  }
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
  return Spec;
}

Expected<RunResult> Bench::execute(const Build &Version, RunOptions How,
                                   Launcher Launch) {
  ProcessSpec Spec;
  if (Error Failed = beginRun(Version, How).moveInto(Spec))
    return Failed;
  FileStates Before = Space.listChanges();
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
  return Run;
}

Expected<RunResult> Bench::learnFrom(RunOptions How) {
  Baseline &Way = Baselines[How.Input];
  Expected<RunResult> Run = execute(Way.Original, How);
  if (!Run)
    return Run;
  if (Run->Verdict == RunResult::Good) {
    Way.Known.learn(Run->Produced);
    return Run;
  }
  if (How.Input >= Options.Inputs.size())
    return failure(Run->Problem);
  Options.SaveLog("run.log", Space.intoProject(Run->Produced.text("stdout") +
                                               Run->Produced.text("stderr") +
                                               Run->Produced.text("--check")));
  return failure(
      "before any change, " + Run->Problem +
      (Options.Inputs.size() > 1
           ? " as '" + quoteForShell(Options.Inputs[How.Input]) + "'"
           : "") +
      "; its output is in '" + Options.Directory + "/run.log'" +
      (Run->HasBadStatus
           ? ". If that status is normal, make it part of the output: -- sh "
             "-c 'PROGRAM ARGS; echo $?'"
           : ""));
}

/// A program may not work on a slow clock. It then teaches nothing.
Error Bench::learnTimings(size_t Index) {
  Expected<RunResult> Run = execute(
      Baselines[Index].Original,
      {/*Check=*/Index < Options.Inputs.size(), false, false, Index},
      [&](ProcessSpec &Spec) -> Expected<ProcessResult> {
        if (Error Failed = Space.preload(Spec, "libloopsmith-slow-clock.so"))
          return Failed;
        return runProcess(Spec);
      });
  if (Run && Run->Verdict == RunResult::Good)
    Baselines[Index].Known.learn(Run->Produced, /*SlowClock=*/true);
  return Run.takeError();
}

Error Bench::learnBaseline(size_t Input, const Build &Version, unsigned Threads,
                           std::vector<LineProfile> *Sampled) {
  Expected<results::Reference> Blank =
      results::Reference::create(Options.Ignored);
  if (!Blank)
    return Blank.takeError();
  size_t Index = Baselines.size();
  Baseline &Way = Baselines.emplace_back(
      Baseline{Input, Version, Threads, std::move(*Blank)});
  std::vector<double> Seconds;
  while (Seconds.size() < FewestBaselineRuns ||
         (Seconds.size() < NoisyBaselineRuns && Way.Known.varies())) {
    Expected<RunResult> Run = learnFrom(
        {/*Check=*/Index < Options.Inputs.size(), !!Sampled, false, Index});
    if (!Run)
      return Run.takeError();
    Seconds.push_back(Run->Seconds);
    if (Sampled)
      Sampled->push_back(std::move(Run->Profile));
    if (Seconds.size() < FewestBaselineRuns)
      continue;
    Way.Seconds = median(Seconds);
    if (Seconds.size() == FewestBaselineRuns)
      if (Error Failed = learnTimings(Index))
        return Failed;
  }
  return Way.Known.checkComparable();
}

Expected<size_t> Bench::addBaseline(size_t Input, const Build &Version,
                                    unsigned Threads) {
  if (Error Failed = learnBaseline(Input, Version, Threads, nullptr))
    return Failed;
  return Baselines.size() - 1;
}

Error Bench::learnOriginal(Profiles &Into) {
  Options.Progress("building in a private view of the project");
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
  for (size_t Input = 0; Input < Options.Inputs.size(); ++Input)
    if (Error Failed =
            learnBaseline(Input, Original, 0, Input ? nullptr : &Into.Plain))
      return Failed;
  return Error::success();
}

Error Bench::profile(const Build &Version, bool InDepth, Profiles &Into) {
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
  How.ConfineRerun = [&](ProcessSpec &Spec, std::vector<std::string> &) {
    Expected<ProcessSpec> Fresh = beginRun(Version, {});
    if (Fresh)
      Spec.Confined = Fresh->Confined;
    return Fresh.takeError();
  };
  auto Launch = [&](ProcessSpec Spec) -> Expected<ProcessResult> {
    auto Program = Spec.Words.begin() + Space.sandbox().launcher().size();
    How.Launcher.assign(Spec.Words.begin(), Program);
    Spec.Words.erase(Spec.Words.begin(), Program);
    if (Error Failed = runExperiment(Spec, How).moveInto(Into.Run))
      return Failed;
    Into.Run.Launcher = Options.Launcher;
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
  double Start = monotonicSeconds();
  Expected<RunResult> Run = execute(Version, How);
  if (!Run || Run->Verdict != RunResult::Good)
    return Run;
  Baseline &Way = Baselines[How.Input];
  if (Version.Folder == Way.Original.Folder && Version.Environment.empty())
    Way.Known.learn(Run->Produced);
  auto Compare = [&] {
    return Way.Known.difference(Run->Produced,
                                Options.Allowed.value_or(results::Tolerance()),
                                &Run->Deviation);
  };
  std::optional<results::Difference> Found = Compare();
  // A moving mean.
  Overhead += (monotonicSeconds() - Start - Run->Seconds - Overhead) / 4;
  // The original's output may have moved on too, as a date does. And sums over
  // threads may have agreed so far only by chance.
  for (unsigned Count = 0; Found && How.Recheck; ++Count) {
    bool MayBeNoise = Found->Kind == results::Difference::Rounding &&
                      (Way.Threads || Way.Known.varies());
    if (Count >= (MayBeNoise ? NoisyBaselineRuns : 1))
      break;
    if (Error Failed = learnFrom({false, false, false, How.Input}).takeError())
      return Failed;
    Found = Compare();
  }
  if (!Found)
    return Run;
  bool IsRounding = Found->Kind == results::Difference::Rounding;
  Run->Verdict = IsRounding ? RunResult::Differs : RunResult::WrongOutput;
  Run->Problem = Space.intoProject(Found->Message);
  Run->Deviation = IsRounding ? Found->Deviation : 0;
  Run->Needed = Found->Needed;
  return Run;
}

} // namespace loopsmith::assist

#include "assist/optimize/evaluate/Bench.h"

#include "analysis/profile/RunExperiment.h"
#include "analysis/rules/Firing.h"
#include "assist/optimize/evaluate/RunOutputs.h"
#include "support/Interrupt.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <csignal>

namespace fs = llvm::sys::fs;

namespace loopsmith::assist {

/// A version that takes this much longer than the original is taken to hang.
constexpr double HangFactor = 4, HangSlackSeconds = 2;
/// Of the time that is left.
constexpr double ShareOfTraining = 0.25;
/// Of the budget: the most for one whole run; and for one that is cheap.
constexpr double LongestRun = 0.2, CheapRun = 0.02;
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

Expected<ProcessSpec> Bench::beginRun(const Build &Version, size_t Input,
                                      unsigned Threads) const {
  if (Error Failed = checkStop())
    return Failed;
  if (Error Failed = Builds.install(Version))
    return Failed;
  std::vector<std::string> Command = Space.sandbox().launcher();
  llvm::append_range(Command,
                     Space.specFor(Options.Inputs[Input], Activity::Run).Words);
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
  if (this->Threads)
    Spec.Environment["OMP_NUM_THREADS"] = std::to_string(this->Threads);
  if (Threads) {
    for (const char *Name :
         {"LOOPSMITH_THREADS", "OMP_NUM_THREADS", "OMP_THREAD_LIMIT"})
      Spec.Environment[Name] = std::to_string(Threads);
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
  return Spec;
}

Expected<ProcessSpec> Bench::beginRun(const Build &Version,
                                      RunOptions How) const {
  const Baseline &Way = Baselines[How.Input];
  Expected<ProcessSpec> Spec =
      beginRun(Version, Way.Input, How.Threads ? How.Threads : Way.Threads);
  if (!Spec)
    return Spec;
  if (Way.Seconds > 0)
    Spec->TimeoutSeconds = (How.Threads ? std::max(Threads, How.Threads) : 1) *
                               HangFactor * Way.Seconds +
                           HangSlackSeconds;
  else if (How.Input < Options.Inputs.size())
    Spec->TimeoutSeconds = LongestRun * Options.BudgetSeconds;
  if (How.IsTraining)
    Spec->TimeoutSeconds =
        std::max(*Spec->TimeoutSeconds, ShareOfTraining * secondsLeft());
  Spec->TimeoutSeconds = std::min(*Spec->TimeoutSeconds, secondsLeft());
  return Spec;
}

/// The original may exit with any status of its own choice, once it has done
/// some work. Shells and launchers report signals with the highest ones.
std::string Bench::findFailure(const Baseline &Way,
                               const ProcessResult &Ended) const {
  constexpr int ShellStatuses = 126;
  constexpr double SomeWork = 0.01;
  bool IsUsual = Way.Status ? Ended.Code == *Way.Status
                            : !Ended.Code || (Ended.Code < ShellStatuses &&
                                              Ended.UserSeconds > SomeWork);
  if (Ended.Ending == ProcessResult::Exited && IsUsual)
    return "";
  return "the program " + Ended.describe() +
         (Ended.Ending == ProcessResult::Exited && Way.Status.value_or(0)
              ? ", and the original with " + std::to_string(*Way.Status)
              : "");
}

Expected<std::string> Bench::runPartly(const Build &Version, size_t Input,
                                       unsigned Threads,
                                       const std::string &Preload,
                                       llvm::function_ref<bool()> IsEnough) {
  // A launcher needs a moment to end its ranks on other nodes.
  constexpr double GraceSeconds = 3;
  ProcessSpec Spec;
  if (Error Failed = beginRun(Version, Input, Threads).moveInto(Spec))
    return Failed;
  if (!Preload.empty())
    addPreload(Spec, Preload, "");
  int Child = 0;
  std::optional<double> StoppedAt;
  ProcessHooks Hooks;
  Hooks.BeforeExec = [&](int Id) {
    Child = Id;
    return Error::success();
  };
  Hooks.Poll = [&] {
    if (!StoppedAt && IsEnough()) {
      StoppedAt = monotonicSeconds();
      kill(Child, Options.Launcher.empty() ? SIGKILL : SIGTERM);
    } else if (StoppedAt && monotonicSeconds() - *StoppedAt > GraceSeconds) {
      kill(Child, SIGKILL);
    }
  };
  Expected<ProcessResult> Ended = runProcess(Spec, Hooks);
  if (!Ended)
    return failure(Space.intoProject(toString(Ended.takeError())));
  if (Error Stopped = checkStop())
    return Stopped;
  return StoppedAt ? "" : findFailure(Baselines[Input], *Ended);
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
  Run.Ended = *Ended;
  Run.Problem = findFailure(Baselines[How.Input], *Ended);
  if (!Run.Problem.empty())
    Run.Verdict = RunResult::Failed;
  if (Error Failed = collect(Spec, Before, How.Check, Run))
    return Failed;
  if (Run.Verdict != RunResult::Good)
    if (Error Failed = checkStop())
      return Failed;
  return Run;
}

Error Bench::learn(size_t Index, const RunResult &Run) {
  Baseline &Way = Baselines[Index];
  bool IsUsers = Index < Options.Inputs.size();
  if (Run.Verdict == RunResult::Good) {
    Way.Known.learn(Run.Produced);
    Way.Status = Run.Ended.Code;
    Way.Seconds += (Run.Seconds - Way.Seconds) / ++Way.Runs;
    return Error::success();
  }
  if (!IsUsers)
    return failure(Run.Problem);
  if (Run.Ended.Ending == ProcessResult::TimedOut && !Way.Seconds) {
    Way.Seconds = Run.Seconds;
    RunsWhole = false;
    return Error::success();
  }
  Options.SaveLog("run.log", Space.intoProject(Run.Produced.text("stdout") +
                                               Run.Produced.text("stderr") +
                                               Run.Produced.text("--check")));
  return failure("before any change, " + Run.Problem +
                 (Options.Inputs.size() > 1
                      ? " as '" + quoteForShell(Options.Inputs[Index]) + "'"
                      : "") +
                 "; its output is in '" + Options.Directory + "/run.log'");
}

Error Bench::learnFrom(size_t Index) {
  Expected<RunResult> Run =
      execute(Baselines[Index].Original,
              {/*Check=*/Index < Options.Inputs.size(), false, false, Index});
  return Run ? learn(Index, *Run) : Run.takeError();
}

/// A program may not work on a slow clock. It then teaches nothing.
Error Bench::learnTimings(size_t Index) {
  Baselines[Index].KnowsTimings = true;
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

double Bench::budgetFor(double Seconds) { return Seconds / LongestRun; }

bool Bench::isCheap(double Seconds) const {
  return Seconds < CheapRun * Options.BudgetSeconds;
}

Error Bench::learnFully(size_t Index) {
  Baseline &Way = Baselines[Index];
  while (Way.Runs < FewestBaselineRuns || !Way.KnowsTimings ||
         (Way.Runs < NoisyBaselineRuns && Way.Known.varies()))
    if (Error Failed = Way.Runs < FewestBaselineRuns || Way.KnowsTimings
                           ? learnFrom(Index)
                           : learnTimings(Index))
      return Failed;
  return Error::success();
}

Error Bench::addEmptyBaseline(size_t Input, const Build &Version,
                              unsigned Threads) {
  Expected<results::Reference> Blank =
      results::Reference::create(Options.Ignored);
  if (Blank)
    Baselines.push_back({Input, Version, Threads, std::move(*Blank)});
  return Blank.takeError();
}

Expected<size_t> Bench::addBaseline(size_t Input, const Build &Version,
                                    unsigned Threads) {
  size_t Index = Baselines.size();
  if (Error Failed = addEmptyBaseline(Input, Version, Threads))
    return Failed;
  Baselines[Index].Status = Baselines[Input].Status;
  if (Error Failed = isCheap(originalSeconds(Input)) ? learnFully(Index)
                                                     : learnFrom(Index))
    return Failed;
  return Index;
}

Error Bench::buildOriginal(bool Reuses) {
  Options.Progress("building in a private view of the project");
  if (Error Failed = Builds.buildOriginal(Reuses).moveInto(Original)) {
    Options.SaveLog("build.log", Builds.log());
    return failure(toString(std::move(Failed)) + " (see '" + Options.Directory +
                   "/build.log')" +
                   (Builds.hadBadStatus()
                        ? "; run from the project's root, and give --build the "
                          "whole command that you build with, in quotes"
                        : ""));
  }
  Baselines.clear();
  RunsWhole = true;
  for (size_t Input = 0; Input < Options.Inputs.size(); ++Input)
    if (Error Failed = addEmptyBaseline(Input, Original, 0))
      return Failed;
  return Error::success();
}

Error Bench::profileOriginal(Profiles &Into) {
  // Probes and variants take some more runs.
  constexpr double RunsInDepth = 5, MostOfBudget = 0.1;
  Options.Progress("profiling the original");
  Expected<RunResult> Run =
      sample(Original, /*InDepth=*/false, {/*Check=*/true}, Into);
  if (!Run)
    return Run.takeError();
  // A sampled run may print warnings of its own, so a cheap one is not learned.
  if (Run->Verdict != RunResult::Good || !isCheap(Run->Seconds)) {
    if (Error Failed = learn(0, *Run))
      return Failed;
  } else {
    adopt(Run->Ended);
  }
  auto Needs = [&](rules::Source From) {
    return !rules::findNeeds(Into.Run, *Options.Rules, From).empty();
  };
  if (!RunsWhole || exitStatus() ||
      RunsInDepth * Run->Seconds > MostOfBudget * secondsLeft() ||
      !(Needs(rules::Source::Traced) || Needs(rules::Source::Variant)))
    return Error::success();
  Into.Run.Raw.discard();
  return profile(Original, /*InDepth=*/true, Into);
}

void Bench::adopt(const ProcessResult &Earlier) {
  Baselines[0].Seconds = Earlier.WallSeconds;
  RunsWhole = Earlier.Ending == ProcessResult::Exited &&
              budgetFor(Earlier.WallSeconds) <= Options.BudgetSeconds;
  if (Earlier.Ending == ProcessResult::Exited)
    Baselines[0].Status = Earlier.Code;
}

Error Bench::learnOriginal() {
  for (size_t Input = 0; RunsWhole && Input < Options.Inputs.size(); ++Input) {
    if (Input > 0)
      if (Error Failed = learnFrom(Input))
        return Failed;
    if (!RunsWhole || !isCheap(originalSeconds(Input)))
      continue;
    if (Input == 0)
      Options.Progress(
          "running the original, to learn what varies in its output");
    if (Error Failed = learnFully(Input))
      return Failed;
  }
  return Error::success();
}

std::string Bench::whyNoOutput() const {
  for (size_t Input = 0; Input < Options.Inputs.size(); ++Input) {
    const results::Reference *Known = reference(Input);
    if (!Known)
      continue;
    if (Error Failed = Known->checkComparable())
      return toString(std::move(Failed));
    if (!Known->comparedLines() && Options.CheckCommand.empty())
      return std::string(
                 Known->varyingLines().empty()
                     ? "the program prints nothing"
                     : "all that the program prints changes from run to run") +
             "; have it print or write its results, or give --check CMD";
  }
  return "";
}

void Bench::reportComparison(Optimization &Into) const {
  Into.RanWhole = RunsWhole;
  const results::Reference *Known = reference();
  if (!Known)
    return;
  Into.ComparedLines = Known->comparedLines();
  Into.ComparedFiles = Known->comparedFiles();
  Into.VaryingLines = Known->varyingLines();
  Into.LeftOut = Known->leftOutLines();
  Into.NoisyValues = Known->noisyValues();
  Into.WhyNoOutput = whyNoOutput();
}

Error Bench::profile(const Build &Version, bool InDepth, Profiles &Into) {
  return sample(Version, InDepth, {}, Into).takeError();
}

Expected<RunResult> Bench::sample(const Build &Version, bool InDepth,
                                  RunOptions Asked, Profiles &Into) {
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
    Expected<ProcessSpec> Fresh = beginRun(Version, RunOptions());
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
    Into.Lines.SampledShare = Into.Run.shareOfSamples(Into.Run.Samples);
    Into.Run.Raw.forEach([&](const SampledRun &Rank, StringRef) {
      LineProfile Own = profileLines(Rank);
      Into.Lines.Samples += Own.Samples;
      llvm::append_range(Into.Lines.Places, Own.Places);
    });
    return Into.Run.Result;
  };
  return execute(Version, Asked, Launch);
}

/// The original's output may have moved on too, as a date does. And sums over
/// threads may have agreed so far only by chance.
Expected<bool> Bench::learnMore(size_t Index, const results::Difference &Found,
                                unsigned Tries) {
  Baseline &Way = Baselines[Index];
  bool MayBeNoise = Found.Kind == results::Difference::Rounding &&
                    (Way.Threads || Way.Known.varies());
  bool NeedsTimings = Way.Runs >= FewestBaselineRuns && !Way.KnowsTimings;
  if (!NeedsTimings && Tries >= (MayBeNoise || (Way.Known.varies() &&
                                                Way.Runs < NoisyBaselineRuns)
                                     ? NoisyBaselineRuns
                                     : 1))
    return false;
  if (Error Failed = NeedsTimings ? learnTimings(Index) : learnFrom(Index))
    return Failed;
  return true;
}

Expected<RunResult> Bench::run(const Build &Version, RunOptions How) {
  if (!Baselines[How.Input].Runs)
    if (Error Failed = learnFrom(How.Input))
      return Failed;
  double Start = monotonicSeconds();
  Expected<RunResult> Run = execute(Version, How);
  if (!Run || Run->Verdict != RunResult::Good)
    return Run;
  Baseline &Way = Baselines[How.Input];
  if (Version.Folder == Way.Original.Folder && Version.Environment.empty() &&
      !How.Threads) {
    Way.Known.learn(Run->Produced);
    ++Way.Runs;
  }
  auto Compare = [&]() -> std::optional<results::Difference> {
    // whyNoOutput() says so.
    if (llvm::errorToBool(Way.Known.checkComparable()))
      return std::nullopt;
    return Way.Known.difference(Run->Produced,
                                Options.Allowed.value_or(results::Tolerance()),
                                &Run->Deviation);
  };
  std::optional<results::Difference> Found = Compare();
  // A moving mean.
  Overhead += (monotonicSeconds() - Start - Run->Seconds - Overhead) / 4;
  for (unsigned Tries = 0; Found && How.Recheck; ++Tries) {
    Expected<bool> HasLearned = learnMore(How.Input, *Found, Tries);
    if (!HasLearned)
      return HasLearned.takeError();
    if (!*HasLearned)
      break;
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

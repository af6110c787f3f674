#include "assist/optimize/search/Optimizer.h"

#include "analysis/rules/Findings.h"
#include "assist/advice/Review.h"
#include "assist/optimize/evaluate/BuiltLoops.h"
#include "assist/optimize/evaluate/Patches.h"
#include "assist/optimize/inplace/MeasuringEvaluator.h"
#include "assist/optimize/search/HotNests.h"
#include "assist/optimize/search/Search.h"
#include "assist/optimize/search/SourceChanges.h"
#include "assist/optimize/search/StoredProfile.h"
#include "assist/optimize/search/ThreadLimits.h"
#include "support/Clocks.h"
#include "support/Interrupt.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace loopsmith::assist {

/// With a margin, and two digits.
static double roundBudget(double Seconds) {
  constexpr double Margin = 1.2;
  double Unit =
      std::pow(10, std::max(std::floor(std::log10(Margin * Seconds)) - 1, 1.0));
  return std::ceil(Margin * Seconds / Unit) * Unit;
}

/// By the names of the libraries that its programs need.
static bool linksBlas(const Build &Made) {
  return llvm::any_of(Made.Products, [&](const std::string &Path) {
    std::string Bytes =
        llvm::expectedToOptional(readFile(Made.Folder + Path)).value_or("");
    return llvm::any_of(
        ArrayRef<StringRef>{"libblas.so", "libopenblas", "libmkl_",
                            "libflexiblas", "libblis"},
        [&](StringRef Name) { return StringRef(Bytes).contains(Name); });
  });
}

namespace {

class Optimizer {
public:
  Optimizer(Workspace &Space, const OptimizeOptions &Options, double Deadline,
            Optimization &Result)
      : Space(Space), Options(Options), Runner(Space, Options, Deadline),
        Result(Result) {}

  /// The order of the work. Each step needs all before it.
  Error run() {
    if (Error Failed = Options.Resume
                           ? Runner.Builds.Objects.load(Options.Directory)
                           : Error::success())
      return Failed;
    if (Error Failed = findNests(/*Reuses=*/true))
      return Failed;
    if (Error Failed = allowThreads())
      return Failed;
    if (Error Failed = learnOriginal())
      return Failed;
    Result.MissedHotCode = Nests.empty() && !Runner.hasSeenEnd();
    Agenda Work = plan();
    Expected<RaceFolder> Folder = RaceFolder::create(Space);
    if (!Folder)
      return Folder.takeError();
    Eval.emplace(Runner, std::move(*Folder), Nests, permissionsFor(Options));
    if (!Nests.empty())
      Options.Progress(
          "timing the hot nests, and logging the values that drive them");
    if (Error Failed = Eval->survey())
      return Failed;
    Result.MissedHotCode |=
        llvm::any_of(Nests, [](auto &Each) { return Each.IsOutOfReach; });
    SearchJob Job{Nests,
                  std::move(Work),
                  permissionsFor(Options),
                  Options.Progress,
                  Options.MostLines,
                  ForThreads};
    if (Options.IsDryRun) {
      planSearch(*Eval, std::move(Job), Notes, Result);
      return Error::success();
    }
    std::vector<Change> Unconfirmed;
    Error Failed = search(*Eval, std::move(Job), Notes, Result, Unconfirmed);
    Result.UnconfirmedPatch = patchOf(Space, editsOf(Unconfirmed));
    return Failed;
  }

  /// Records what is known, however run() ended.
  Error finish() {
    constexpr unsigned EnoughDigits = 10;
    if (const results::Reference *Known = Runner.reference()) {
      if (auto Digits = Known->mostDigits();
          Digits && *Digits < EnoughDigits && reliesOnOutput())
        Result.Warnings.push_back(
            llvm::formatv("no result is printed with more than {0} significant "
                          "digits, too few "
                          "to show a small change; print more, or write the "
                          "results to a file",
                          *Digits));
    }
    Runner.reportComparison(Result);
    if (Eval)
      Eval->report(Result);
    if (Result.MissedHotCode) {
      constexpr double Longer = 3;
      Result.BudgetNeeded = std::max(Result.BudgetNeeded.value_or(0),
                                     Longer * Options.BudgetSeconds);
      if (Result.Outcome == Optimization::NoGain)
        Result.Outcome = Optimization::OutOfTime;
    }
    if (Result.RefutesEarlier)
      Result.Warnings.emplace_back(
          "a change that the earlier search kept does not keep the results");
    if (Result.BudgetNeeded)
      Result.BudgetNeeded =
          roundBudget(Options.BudgetSeconds + *Result.BudgetNeeded);
    if (Options.IsDryRun || !Result.SecondsBefore)
      return Error::success();
    return Runner.Builds.Objects.save(Options.Directory);
  }

  bool ranOutOfTime() const {
    return Runner.secondsLeft() <= 0 && Result.SecondsBefore;
  }

private:
  /// Something was kept that only the program's output has checked.
  bool reliesOnOutput() const {
    auto IsUnchecked = [](const TriedCandidate &Each) {
      return Each.Verdict == TriedCandidate::Kept && !Each.Checks;
    };
    return Options.CheckCommand.empty() &&
           (llvm::any_of(Result.Changes, IsUnchecked) ||
            llvm::any_of(Result.Nests, [&](auto &Nest) {
              return llvm::any_of(Nest.Candidates, IsUnchecked);
            }));
  }

  /// A profile that the budget cut short is taken again if much more would fit.
  Expected<bool> loadEarlierProfile() {
    constexpr double MuchMore = 1.5;
    bool IsGiven = !Options.From.empty();
    if (!IsGiven && Notes.Saved.ProfileRoot.empty())
      return false;
    Error Failed =
        loadProfile(Runner, IsGiven ? Options.From : Options.Directory,
                    IsGiven ? Space.project() : Notes.Saved.ProfileRoot)
            .moveInto(Measured);
    if (Failed && IsGiven)
      return Failed;
    const ProcessResult &Ended = Measured.Run.Result;
    if (llvm::errorToBool(std::move(Failed)) ||
        (!IsGiven && Ended.Ending != ProcessResult::Exited &&
         MuchMore * Bench::budgetFor(Ended.WallSeconds) <
             Options.BudgetSeconds))
      return false;
    if (IsGiven && Measured.Run.Command != Options.Inputs[0])
      Result.Warnings.push_back("the experiment in '" + Options.From +
                                "' is of another command, '" +
                                quoteForShell(Measured.Run.Command) + "'");
    Runner.adopt(Ended);
    return true;
  }

  Error profile() {
    Expected<bool> IsLoaded = loadEarlierProfile();
    if (!IsLoaded)
      return IsLoaded.takeError();
    HasOwnProfile = !*IsLoaded;
    if (*IsLoaded && Options.From.empty())
      return Error::success();
    if (Error Failed =
            *IsLoaded ? Error::success() : Runner.profileOriginal(Measured))
      return Failed;
    Error Unsaved =
        Options.IsDryRun ? Error::success() : Options.SaveProfile(Measured.Run);
    Measured.Run.Raw.discard();
    if (Unsaved)
      return Unsaved;
    Notes.Saved.ProfileRoot = HasOwnProfile ? Space.root() : Space.project();
    return Notes.save();
  }

  /// The user's objects are trusted once those of the hot files have been made
  /// again, and have come out the same.
  Error findNests(bool Reuses) {
    if (Error Failed = Runner.buildOriginal(Reuses))
      return Failed;
    if (Error Failed = Notes.open(Runner))
      return Failed;
    if (!Reuses)
      Notes.Saved.ProfileRoot.clear();
    if (Error Failed = profile())
      return Failed;
    std::vector<std::string> Warnings;
    Nests = findHotNests(Measured, Runner, Warnings);
    bool HasBlas = linksBlas(Runner.original());
    for (HotNest &Hot : Nests)
      Hot.HasBlas = HasBlas;
    std::set<std::string> Files;
    for (const HotNest &Hot : Nests)
      for (const CompileCommand &Each :
           Runner.Builds.commandsFor(Hot.Loop.Position.File))
        Files.insert(Each.File);
    Expected<bool> AreValid =
        Runner.Builds.confirmReuse(Files, Runner.original());
    if (!AreValid)
      return AreValid.takeError();
    if (!*AreValid) {
      Options.Progress("your objects are not what this build makes, so all are "
                       "compiled again");
      return findNests(/*Reuses=*/false);
    }
    if (size_t Count = Runner.Builds.reusedCount())
      Options.Progress("reused " + Twine(Count) + " of your objects");
    llvm::append_range(Result.Warnings, Warnings);
    return Error::success();
  }

  Error allowThreads() {
    if (Options.Threads < 2) {
      if (!llvm::errorToBool(prepareForThreads(Runner).takeError()))
        findPossibleThreads(Nests, permissionsFor(Options), Result.Threads);
      Result.Threads.Count = Options.Threads;
      return Error::success();
    }
    if (unsigned Cores = coresPerProcess(Measured.Run);
        Cores < Options.Threads) {
      Result.Warnings.push_back(
          llvm::formatv("--threads was lowered to {0}, since a process has no "
                        "more cores to itself{1}",
                        Cores,
                        Options.Launcher.empty()
                            ? ""
                            : "; start fewer ranks on a node, or have the "
                              "launcher bind each to several cores"));
      Runner.Threads = Cores;
      // The profile was taken with too many.
      Notes.Saved.ProfileRoot.clear();
      if (Error Failed = Runner.Builds.hasOpenMp() ? findNests(/*Reuses=*/true)
                                                   : Error::success())
        return Failed;
    }
    Result.Threads.Count = Runner.Threads;
    if (Error Failed = prepareForThreads(Runner).moveInto(ForThreads)) {
      Result.Warnings.push_back("no loop gets threads, since " +
                                toString(std::move(Failed)));
      return Error::success();
    }
    Runner.Builds.RacesThreads = Runner.Threads > 1;
    for (HotNest &Hot : Nests)
      Hot.Threads = Runner.Threads;
    return Error::success();
  }

  Error learnOriginal() {
    if (Error Failed = Runner.learnOriginal())
      return Failed;
    Result.SecondsBefore = Runner.originalSeconds();
    if (Runner.exitStatus())
      Result.Warnings.push_back(llvm::formatv(
          "the original exits with status {0}, so every version must",
          Runner.exitStatus()));
    if (!HasOwnProfile)
      return Error::success();
    if (Error Failed = askOtherCompiler(Runner, Measured.Run))
      return Failed;
    if (Error Failed = Runner.Builds.restoreSources())
      return Failed;
    SourceReader Sources(Measured.Run, Runner.Builds.commands());
    describeRegions(Sources, Measured.Run);
    for (const HotNest &Hot : Nests)
      describeLoops(*Hot.Unit, Measured.Run);
    boundByMemory(Measured.Run);
    drawFindings(Measured.Run, *Options.Rules);
    for (const Finding &Each : Measured.Run.Findings)
      if (Each.Rule == "openmp-race")
        Result.Warnings.push_back(Space.intoProject(
            llvm::formatv("at {0}:{1}, {2}; {3}", Each.File, Each.Line,
                          Each.Message, Each.Advice)
                .str()));
    return Error::success();
  }

  /// Leaves out the nests that no rule asks anything of.
  Agenda plan() {
    if (Nests.empty())
      Result.Warnings.push_back(
          llvm::formatv("no loop of the project that can be read holds {0:P1} "
                        "of the {1} samples",
                        leastCoverage(Options), Measured.Lines.Samples));
    Agenda Work = makeAgenda(Runner, Measured.Run, Nests);
    for (size_t Index = Nests.size(); Index-- > 0;)
      if (Work.Orders[Index].empty()) {
        Nests.erase(Nests.begin() + Index);
        Work.Orders.erase(Work.Orders.begin() + Index);
      }
    for (const HotNest &Hot : Nests)
      Options.Progress(llvm::formatv("{0} in {1}, {2:P0} of the time",
                                     Hot.Place, Hot.Loop.Function,
                                     Hot.Coverage));
    if (!Options.Only.empty() && !Result.MissedHotCode && Nests.empty() &&
        Work.Remedies.empty())
      Result.Warnings.emplace_back("nothing was tried, since no rule that "
                                   "--only names fired in this run");
    return Work;
  }

  const Workspace &Space;
  const OptimizeOptions &Options;
  Bench Runner;
  Optimization &Result;
  Journal Notes;
  Profiles Measured;
  bool HasOwnProfile = false;
  std::vector<HotNest> Nests;
  Change ForThreads;
  std::optional<MeasuringEvaluator> Eval;
};

} // namespace

Expected<std::unique_ptr<Workspace>> openWorkspace(OptimizeOptions &Options,
                                                   Optimization &Result) {
  Result.BuildCommand = Options.BuildCommand;
  Result.Command = Options.Inputs[0];
  Result.Settings = {Options.Launcher,
                     Options.Ignored,
                     Options.OutputFiles,
                     Options.CheckCommand,
                     {},
                     {},
                     Options.AssumesNoAlias,
                     Options.Threads};
  if (Options.Allowed) {
    Result.Settings.Tolerance = Options.Allowed->Relative;
    Result.Settings.AbsoluteTolerance = Options.Allowed->Absolute;
  }
  confine::SandboxRequest Asked = {
      Options.Confined,
      Options.Launcher,
      {Options.BuildCommand, Options.CheckCommand}};
  for (const std::vector<std::string> &Words : Options.Inputs)
    llvm::append_range(Asked.Mentions, Words);
  llvm::append_range(Asked.Mentions, Options.OutputFiles);
  std::unique_ptr<Workspace> Space;
  if (Error Failed =
          Workspace::create(Asked, Options.Directory).moveInto(Space))
    return Failed;
  const confine::Sandbox &Box = Space->sandbox();
  Result.Confinement = confine::ConfinementNames[size_t(Box.kind())];
  if (!Box.whyNoOverlays().empty())
    Options.Progress("working on a copy under Landlock, since " +
                     Box.whyNoOverlays());
  // The results go to the real files.
  Options.SaveProfile = [Space = Space.get(),
                         Save = Options.SaveProfile](const Experiment &Run) {
    return Space->outside([&] { return Save(Run); });
  };
  Options.SaveLog = [Space = Space.get(),
                     Save = Options.SaveLog](StringRef Name, StringRef Text) {
    consumeError(Space->outside([&] {
      Save(Name, Text);
      return Error::success();
    }));
  };
  return Space;
}

static Error optimizeConfined(OptimizeOptions Options, double Deadline,
                              Optimization &Result) {
  std::unique_ptr<Workspace> Space;
  if (Error Failed = openWorkspace(Options, Result).moveInto(Space))
    return Failed;
  Optimizer Search(*Space, Options, Deadline, Result);
  Error Failed = Search.run();
  if (Failed && !interruptSignal() && Search.ranOutOfTime()) {
    consumeError(std::exchange(Failed, Error::success()));
    Result.Outcome = Optimization::OutOfTime;
    Result.BudgetNeeded =
        std::max(Result.BudgetNeeded.value_or(0), Options.BudgetSeconds);
  }
  return joinErrors(std::move(Failed), Search.finish());
}

Error optimize(const OptimizeOptions &Options, Optimization &Result) {
  deferInterrupts();
  double Start = monotonicSeconds();
  Error Failed =
      optimizeConfined(Options, Start + Options.BudgetSeconds, Result);
  if (Failed)
    Result.Outcome =
        interruptSignal() ? Optimization::Interrupted : Optimization::Failed;
  Result.Seconds = monotonicSeconds() - Start;
  return Failed;
}

} // namespace loopsmith::assist

// loopsmith rewrite: carries out directives, a plan or an experiment's advice.

#include "analysis/experiment/ExperimentStore.h"
#include "assist/advice/Advisor.h"
#include "assist/edit/Diff.h"
#include "assist/fortran/Sources.h"
#include "assist/rewrite/Languages.h"
#include "assist/rewrite/ProjectCheck.h"
#include "assist/rewrite/Verify.h"
#include "assist/transforms/Dump.h"
#include "driver/AssumeOption.h"
#include "driver/RewriteInputs.h"
#include "report/VerificationReport.h"
#include "support/Clocks.h"
#include "support/Files.h"
#include "support/Interrupt.h"

#include "analysis/profile/RunExperiment.h"
#include "assist/advice/OpenMpFacts.h"
#include "assist/program/Extensions.h"
#include "assist/rewrite/IncludedLoops.h"
#include "driver/RuleOptions.h"
#include "report/Format.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

#include <iostream>

namespace fs = llvm::sys::fs;

namespace loopsmith {

using namespace assist;

static std::string format(const Diagnostic &Each, StringRef Severity) {
  const SourcePosition &Where = Each.Position;
  return llvm::formatv("{0}:{1}:{2}: {3}: {4}\n", displayPath(Where.File),
                       Where.Line, Where.Column, Severity, Each.Cause);
}

static void print(std::vector<Diagnostic> All, StringRef Severity) {
  llvm::stable_sort(All, [](const Diagnostic &A, const Diagnostic &B) {
    return A.Position < B.Position;
  });
  std::set<std::string> Printed;
  for (const Diagnostic &Each : All)
    if (std::string Line = format(Each, Severity); Printed.insert(Line).second)
      llvm::errs() << Line;
}

static std::string patchOf(StringRef Path, StringRef Old, StringRef New) {
  return unifiedDiff(StringRef(displayPath(Path)).ltrim('/'), Old, New);
}

/// Prints a message now and then, once the run has taken long.
static std::function<void(const Twine &)> occasionalProgress() {
  double Pause = llvm::sys::Process::StandardErrIsDisplayed() ? 2 : 10;
  auto Next = std::make_shared<double>(monotonicSeconds() + Pause);
  return [=](const Twine &Message) {
    if (monotonicSeconds() < *Next)
      return;
    printProgress(Message);
    *Next = monotonicSeconds() + Pause;
  };
}

namespace {

class RewriteCommand final : public Command {
public:
  void declare(Options &Options) override {
    Options.list(
        "FILE", Inputs.Files, "FILE",
        "C, C++ or Fortran sources; with none, those of the plan or the "
        "experiment, or else all of the build");
    Options.text("-p,--build-dir", Inputs.BuildDirectory, "BUILD",
                 "Take each file's flags from BUILD/compile_commands.json");
    Options.text("--plan", PlanPath, "FILE",
                 "Apply the transformations that this YAML file lists");
    Options.text("--from", ExperimentPath, "DIR",
                 "Apply what this experiment advises for its hot loops");
    Rules.declare(Options);
    Options.flag("--interactive", Interactive,
                 "With --from, show each change and ask whether to make it");
    Options.flag("--verify", Verify,
                 "Compile before and after, and compare the loops");
    Options.text("--compiler", Inputs.Compiler, "CC",
                 "The build's compiler (default: that of -p, $CC, $CXX or $FC, "
                 "or the system's)");
    Options.flag("--reassociate", Granted.Reassociate,
                 "Let sums and products change order, and so their rounding");
    Options.flag("--assume-safe", Granted.AssumeSafe,
                 "Rewrite what cannot be proved safe; the patch says so");
    Assumed.declare(Options);
    Options.flag("--list", List,
                 "Only list the loops, as a plan would name them");
    Options.flag("--dump", Dump,
                 "Only print each loop's statements, accesses and dependences");
    Options.flag("--in-place", InPlace,
                 "Change the files instead of printing a patch");
    Options.trailing(Inputs.Flags, "COMPILER-FLAGS...", false);
  }

  Expected<ExitStatus> run() override {
    if (Inputs.Files.empty() && Inputs.BuildDirectory.empty() &&
        PlanPath.empty() && ExperimentPath.empty())
      return usageError("name the files to rewrite, or give -p, --plan or "
                        "--from");
    if (Interactive && ExperimentPath.empty())
      return usageError("--interactive asks about the advice of --from DIR");
    if (!Rules.load())
      return ExitFailure;
    Granted.AssumeNoAlias = Assumed.noAlias();
    SharedReadings Shared(Cache);
    if (List || Dump)
      return diagnose(listLoops());
    Expected<ProjectRewrite> Result = rewrite();
    if (!Result)
      return diagnose(Result.takeError());
    print(Result->Refusals, "error");
    if (!Result->Refusals.empty())
      return ExitFailure;
    print(Result->Warnings, "warning");
    for (const std::string &Each : Result->Unchecked)
      printWarning(Each);
    if (llvm::any_of(Result->Parts, [](const RewrittenPart &Part) {
          return !usesOpenMp(Part.Command) &&
                 llvm::any_of(Part.Steps,
                              [](auto &Each) { return startsThreads(Each); });
        }))
      printProgress(Twine("the new threads need -fopenmp in each command that "
                          "compiles or links") +
                    (llvm::any_of(Result->Parts,
                                  [](auto &Part) {
                                    return isFortranSource(Part.Command.File);
                                  })
                         ? "; with it, gfortran keeps large local arrays on "
                           "the stack, so check 'ulimit -s'"
                         : ""));
    if (Result->Files.empty())
      printWarning(ExperimentPath.empty()
                       ? "no loopsmith directive was found, so "
                         "nothing changes"
                       : "no advice was taken, so nothing changes");
    else if (!ExperimentPath.empty())
      printProgress("advice is legal, but its gain is not measured; "
                    "'loopsmith optimize' measures");
    print(Races, "warning");
    if (Verify)
      if (Error Failed = printVerification(*Result))
        return Failed;
    if (!Inputs.BuildDirectory.empty())
      if (Error Failed = Copies->transfer(*Result))
        return Failed;
    if (Error Failed = InPlace ? writeFiles(*Result) : printPatch(*Result))
      return Failed;
    return ExitSuccess;
  }

private:
  static Expected<ExitStatus> diagnose(Error Outcome) {
    ExitStatus Status = Outcome ? ExitFailure : ExitSuccess;
    if (Error Other = handleErrors(std::move(Outcome), [](SourceError &At) {
          print({{At.Position, At.Cause}}, "error");
        }))
      return Other;
    return Status;
  }

  Error listLoops() const {
    RewriteJob Job;
    if (Error Failed = chooseCommands(Inputs, {}, false, Job).takeError())
      return Failed;
    std::set<SourcePosition> Listed;
    ArrayRef<CompileCommand> Program =
        Job.Build.empty() ? Job.Commands : Job.Build;
    std::shared_ptr<ProjectIndex> Index = indexOf(Program, {});
    for (const CompileCommand &Each : Job.Commands) {
      Expected<std::unique_ptr<SourceUnit>> Unit =
          parseSource(Each, Program, {}, Index);
      if (!Unit)
        return Unit.takeError();
      listLoopsOf(**Unit, nullptr, Listed);
      for (const Inclusion &Included : (*Unit)->inclusions()) {
        if (!Included.HasLoops || !Included.Obstacle.empty())
          continue;
        Expected<ExpandedUnit> Read =
            ExpandedUnit::read(Each, Included, Program, {});
        if (!Read)
          return Read.takeError();
        listLoopsOf(*Read->Unit, &*Read, Listed);
      }
    }
    return Error::success();
  }

  /// With \p Expanded, only those of its included file.
  void listLoopsOf(const SourceUnit &Unit, const ExpandedUnit *Expanded,
                   std::set<SourcePosition> &Listed) const {
    ArrayRef<SourceLoop> Loops = Unit.loops();
    for (auto [Number, Loop] : llvm::enumerate(Loops)) {
      if (Expanded && !Expanded->isIncluded(Loop.Position))
        continue;
      SourcePosition Where =
          Expanded ? Expanded->inIncludedFile(Loop.Position) : Loop.Position;
      if (!Listed.insert(Where).second)
        continue;
      llvm::outs() << llvm::formatv(
          "{0}:{1}-{2}: ", displayPath(Where.File), Where.Line,
          Where.Line + (Loop.LastLine - Loop.Position.Line));
      if (Dump) {
        std::string Text = dumpLoop(Unit, Number);
        llvm::outs() << "loop in " << Loop.Function << "\n"
                     << (Expanded ? Expanded->inIncludedFile(Text) : Text);
        continue;
      }
      unsigned Depth = 1;
      for (auto Outer = Loop.Parent; Outer; Outer = Loops[*Outer].Parent)
        ++Depth;
      llvm::outs() << llvm::formatv(
          "depth {0}{1}, in {2}\n", Depth,
          Loop.Variable.empty() ? "" : ", on " + Loop.Variable, Loop.Function);
    }
  }

  Expected<ProjectRewrite> rewrite() {
    RewriteJob Job;
    Job.Granted = Granted;
    Job.Cache = &Cache;
    if (!Interactive)
      Job.Progress = occasionalProgress();
    if (!PlanPath.empty())
      if (Error Failed = readPlan(PlanPath).moveInto(Job.Plan))
        return Failed;
    Experiment Run;
    std::optional<Advisor> Advice;
    if (!ExperimentPath.empty()) {
      if (Error Failed = loadExperiment(ExperimentPath).moveInto(Run))
        return Failed;
      if (Error Failed =
              Advisor::create(std::move(Run), Rules.Base, Granted.Reassociate)
                  .moveInto(Advice))
        return Failed;
      if (Inputs.BuildDirectory.empty() && Inputs.Flags.empty())
        Job.Build = Advice->Build;
      Job.Advise = [&](const SourceUnit &Unit, const Overlay &Changed,
                       std::vector<Request> &Requests) {
        Advice->advise(Unit, Requests, [&](const Suggestion &Offer) {
          return takes(Job, Offer, Changed);
        });
      };
    }
    if (Error Failed = chooseCommands(Inputs,
                                      Advice ? Advice->Commands
                                             : std::vector<CompileCommand>(),
                                      Advice.has_value(), Job)
                           .moveInto(Copies))
      return Failed;
    if (Verify)
      findRaces(Job);
    if (Inputs.Files.empty() && Job.Plan.empty() && !Advice)
      skipFilesWithoutDirectives(Job);
    return rewriteAndCheck(Job);
  }

  /// A file that cannot be read gets its error from the rewrite.
  void findRaces(const RewriteJob &Job) {
    ArrayRef<CompileCommand> Program =
        Job.Build.empty() ? Job.Commands : Job.Build;
    std::shared_ptr<ProjectIndex> Index = indexOf(Program, {});
    std::set<std::tuple<std::string, unsigned, std::string>> Seen;
    for (const CompileCommand &Each : Job.Commands)
      if (auto Unit =
              llvm::expectedToOptional(parseSource(Each, Program, {}, Index)))
        for (const SourceRace &Found : assist::findRaces(**Unit))
          if (Seen.emplace(Found.File, Found.Line, Found.Cause).second)
            Races.push_back({{Found.File, Found.Line, 1},
                             "this directive has a race: " + Found.Cause +
                                 "; " + Found.Remedy + " [" + Found.Kind +
                                 "]"});
  }

  bool takes(const RewriteJob &Job, const Suggestion &Offer,
             const Overlay &Changed) {
    if (DeclinesRest)
      return false;
    const SourcePosition &Where = Offer.Steps[0].Subject;
    Expected<std::optional<std::string>> Refusal =
        Offer.Outcome.Refusal ? std::optional(Offer.Outcome.Refusal->Cause)
                              : checkNest(Job, Offer.Outcome, Changed);
    if (!Refusal || *Refusal) {
      llvm::errs() << format(
          {Where, Refusal ? **Refusal : toString(Refusal.takeError())}, "note");
      return false;
    }
    llvm::errs() << format({Where, describe(Offer.Steps) + ": " + Offer.Reason},
                           "advice");
    if (!Interactive)
      return true;
    std::string Old =
        Changed.count(Where.File)
            ? Changed.at(Where.File)
            : llvm::expectedToOptional(readFile(Where.File)).value_or("");
    llvm::errs() << patchOf(Where.File, Old,
                            applyEdits(Old, Offer.Outcome.Edits).Text);
    return ask();
  }

  /// The end of the input declines the rest.
  bool ask() {
    while (true) {
      llvm::errs() << "Make this change? [y]es, [n]o, [a]ll the rest, [q]uit: ";
      std::string Line;
      std::string Answer =
          std::getline(std::cin, Line) ? StringRef(Line).trim().lower() : "q";
      if (!llvm::sys::Process::StandardInIsUserInput() || std::cin.eof())
        llvm::errs() << Answer << '\n';
      auto Is = [&](StringRef Word) {
        return !Answer.empty() && Word.starts_with(Answer);
      };
      Interactive = !Is("all");
      DeclinesRest = Is("quit");
      if (Is("yes") || Is("no") || Is("all") || Is("quit"))
        return Is("yes") || Is("all");
    }
  }

  static Error printVerification(const ProjectRewrite &Result) {
    Expected<std::vector<VerifiedPart>> Parts = verify(Result);
    if (!Parts)
      return Parts.takeError();
    for (const VerifiedPart &Each : *Parts)
      llvm::errs() << renderVerification(Each);
    printProgress("the rewritten code compiles");
    return Error::success();
  }

  static Error printPatch(const ProjectRewrite &Result) {
    for (const auto &[Path, Made] : Result.Files) {
      if (displayPath(Path) == Path)
        printWarning("'" + Path +
                     "' is outside the working directory; apply its part of "
                     "the patch with 'patch -p1 -d /'");
      llvm::outs() << patchOf(Path, Made.Old, Made.New);
    }
    return Error::success();
  }

  static Error writeFiles(const ProjectRewrite &Result) {
    std::map<std::string, std::string> Contents;
    for (const auto &[Path, Made] : Result.Files) {
      if (!fs::can_write(Path) ||
          !fs::can_write(llvm::sys::path::parent_path(Path)))
        return failure("cannot change '" + displayPath(Path) +
                       "': it or its folder is read-only; nothing was changed");
      if (llvm::expectedToOptional(readFile(Path)) != Made.Old)
        return failure("'" + displayPath(Path) +
                       "' has changed since it was read; nothing was changed");
      Contents[Path] = Made.New;
    }
    deferInterrupts();
    if (Error Failed = replaceFiles(Contents))
      return Failed;
    for (const auto &[Path, Made] : Result.Files)
      printProgress("rewrote " + displayPath(Path));
    return Error::success();
  }

  RewriteInputs Inputs;
  ContentCache Cache;
  std::optional<Originals> Copies;
  std::string PlanPath, ExperimentPath;
  Permissions Granted;
  AssumeOption Assumed;
  RuleOptions Rules;
  std::vector<Diagnostic> Races;
  bool InPlace = false, Interactive = false, Verify = false, List = false,
       Dump = false;
  bool DeclinesRest = false;
};

} // namespace

std::unique_ptr<Command> createRewrite() {
  return std::make_unique<RewriteCommand>();
}

} // namespace loopsmith

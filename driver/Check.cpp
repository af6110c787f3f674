// loopsmith check: what could be rewritten, and OpenMP races, with no run.

#include "analysis/profile/RunExperiment.h"
#include "assist/advice/RecordedCommands.h"
#include "assist/advice/Review.h"
#include "driver/OutputOptions.h"
#include "driver/RewriteInputs.h"
#include "driver/RuleOptions.h"
#include "report/experiment/FindingReports.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace loopsmith {

namespace {

class CheckCommand final : public Command {
public:
  void declare(Options &Options) override {
    Options.list("FILE", Inputs.Files, "FILE",
                 "C, C++ or Fortran sources; with none, all of the build");
    Options.text("-p,--build-dir", Inputs.BuildDirectory, "BUILD",
                 "Take each file's flags from BUILD/compile_commands.json");
    Options.text("--compiler", Inputs.Compiler, "CC",
                 "The build's compiler (default: that of -p, $CC, $CXX or $FC, "
                 "or the system's)");
    Options.text("--from", ExperimentPath, "DIR",
                 "Rank the findings by this experiment's profile");
    Rules.declare(Options);
    Options.flag(
        "--verify", Compiles,
        "Also compile each rewrite and check its rounding, as 'rewrite' will");
    Options.choice("--format", Output.Format, {"text", "sarif"},
                   "Warnings as a compiler prints them, or SARIF 2.1.0");
    Options.text("-o,--output", Output.Path, "FILE", "Write to this file");
    Options.choice("--fail-on", FailsOn, {"nothing", "race", "finding"},
                   "Exit with status 1 if there is such a thing");
    Options.trailing(Inputs.Flags, "COMPILER-FLAGS...", false);
  }

  Expected<ExitStatus> run() override {
    if (Inputs.Files.empty() && Inputs.BuildDirectory.empty() &&
        ExperimentPath.empty())
      for (const char *Folder : {"build", "."})
        if (llvm::sys::fs::exists(Twine(Folder) + "/compile_commands.json"))
          Inputs.BuildDirectory = Folder;
    if (Inputs.Files.empty() && Inputs.BuildDirectory.empty() &&
        ExperimentPath.empty())
      return usageError("name the files to check, or give -p or --from");
    if (assist::isSource(Output.Path) || assist::isCOrCxxHeader(Output.Path))
      return usageError("-o names the source file '" + Output.Path +
                        "'; choose another name for the findings");
    if (!Rules.load())
      return ExitFailure;
    Experiment Run;
    assist::RewriteJob Job;
    if (Error Failed = chooseSources(Run, Job))
      return Failed;
    std::vector<std::string> Problems = assist::reviewSources(
        Run, Rules.Base, Job.Commands,
        Job.Build.empty() ? Job.Commands : Job.Build, Compiles);
    std::vector<const Finding *> Items = select(Run);
    if (Error Failed =
            Output.put(Output.Format == "sarif"
                           ? renderSarif(Run, Rules.Base, Items, Problems)
                           : renderWarnings(Run, Items)))
      return Failed;
    if (!Problems.empty())
      return failure(llvm::join(Problems, "\nloopsmith: error: "));
    return llvm::any_of(Items,
                        [&](const Finding *Each) {
                          return FailsOn == "finding" ||
                                 (FailsOn == "race" && isRace(*Each));
                        })
               ? ExitFailure
               : ExitSuccess;
  }

private:
  Error chooseSources(Experiment &Run, assist::RewriteJob &Job) const {
    if (!ExperimentPath.empty()) {
      if (Error Failed = loadExperiment(ExperimentPath).moveInto(Run))
        return Failed;
      if (Inputs.BuildDirectory.empty() &&
          (Inputs.Flags.empty() || Inputs.Files.empty()))
        Job.Build = assist::recordedCommands(Run);
    }
    if (Error Failed = chooseCommands(Inputs, {}, false, Job).takeError())
      return Failed;
    if (Job.Commands.empty())
      return failure(
          "no C, C++ or Fortran source is known; name the files to check");
    return Error::success();
  }

  bool isRace(const Finding &Item) const {
    const rules::Rule *Own = Rules.Base.findBottleneck(Item.Rule);
    return Own && Own->Kind == rules::Scope::Race;
  }

  /// What has no time to rank it by stays in the order of the source.
  std::vector<const Finding *> select(const Experiment &Run) const {
    std::vector<const Finding *> Items = mainFindings(Run);
    llvm::erase_if(Items, [&](const Finding *Each) {
      return Each->Directives.empty() && !isRace(*Each);
    });
    auto Unranked = std::stable_partition(
        Items.begin(), Items.end(), [&](const Finding *Each) {
          return Run.wasSampled() && (isRace(*Each) || Each->Coverage > 0);
        });
    std::stable_sort(
        Unranked, Items.end(), [](const Finding *A, const Finding *B) {
          return std::tie(A->File, A->Line) < std::tie(B->File, B->Line);
        });
    return Items;
  }

  RewriteInputs Inputs;
  RuleOptions Rules;
  OutputOptions Output;
  std::string ExperimentPath, FailsOn = "nothing";
  bool Compiles = false;
};

} // namespace

std::unique_ptr<Command> createCheck() {
  return std::make_unique<CheckCommand>();
}

} // namespace loopsmith

// loopsmith optimize: from a project to a patch that is checked and faster.

#include "analysis/experiment/ExperimentStore.h"
#include "assist/optimize/search/Optimizer.h"
#include "driver/AssumeOption.h"
#include "driver/BatchSearch.h"
#include "driver/ConfinementOption.h"
#include "driver/ResultFolder.h"
#include "driver/RuleOptions.h"
#include "driver/Validate.h"
#include "report/OptimizationReport.h"
#include "report/experiment/ExperimentReport.h"
#include "support/Files.h"
#include "support/Interrupt.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>

namespace loopsmith {
namespace {

/// A validated patch may not be slower than this.
constexpr double SmallLoss = 0.97;

class Optimize final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("--build", Settings.BuildCommand, "CMD",
                 "The shell command that builds the project from its root; "
                 "required, except with --validate");
    Options.text("-o,--output-dir", Settings.Directory, "DIR",
                 "Folder for the results (default: loopsmith-optimize-N)");
    Options.flag("--force", Force, "Replace the results that are there");
    Options.positive("--budget", Settings.BudgetSeconds, "SECONDS",
                     "The most time to take");
    Options.list(
        "--output", Settings.OutputFiles, "FILE",
        "A file that the program must write; all that it writes is compared");
    Options.list("--ignore", Settings.Ignored, "REGEX",
                 "Do not compare the lines, files and datasets that match");
    Options.text("--check", Settings.CheckCommand, "CMD",
                 "Run this after the program; it must succeed and print the "
                 "same");
    Options.text("--tolerance", Relative, "REL",
                 "Let floating-point results move by this share, such as 1e-9");
    Options.text("--absolute-tolerance", Absolute, "ABS",
                 "Or by this amount, for results near zero");
    Options.list(
        "--input", Inputs, "ARGS",
        "Other arguments for the program, on which no change may lose");
    Options.text("--launcher", Launcher, "CMD",
                 "Start the program through this, as in 'mpirun -n 4'");
    Rules.declare(Options);
    Options.text("--only", Only, "LIST",
                 "Try only these solutions, those for these bottlenecks, "
                 "'source' or 'settings'");
    Options.positive("--max-lines", MostLines, "N",
                     "The most lines that the patch may add and remove");
    Options.positive("--threads", Threads, "N",
                     "Let loops get OpenMP threads, and measure on N threads");
    Assumed.declare(Options);
    Options.text("--validate", Earlier, "DIR",
                 "Check the patch in this folder again, in place of a search");
    Options.positive("--min-speedup", LeastGain, "RATIO",
                     "With --validate, fail if the speedup is shown to be less "
                     "(default: 0.97)");
    Options.flag("--resume", Settings.Resume,
                 "Go on with the search whose results are in the folder");
    Options.text("--from", Settings.From, "DIR",
                 "Take the profile from this experiment");
    Options.flag("--dry-run", Settings.IsDryRun,
                 "List the nests, candidates, refusals and the budget needed, "
                 "and try nothing");
    Options.text("--batch", BatchScript, "SCRIPT",
                 "Run the search as a Slurm job, with a copy of this script");
    Options.positive(
        "--state-memory", Settings.StateMegabytes, "MB",
        "The most memory in each process for a nest's saved state");
    Confined.declare(Options, "builds and runs");
    Options.trailing(Program, "PROGRAM ARGS...", /*Required=*/true);
  }

  Expected<ExitStatus> run() override {
    if (!Rules.load())
      return ExitFailure;
    if (Error Misused = readOptions())
      return usageError(toString(std::move(Misused)));
    if (!Earlier.empty())
      return validateResult(Earlier, Settings,
                            LeastGain ? LeastGain : SmallLoss);
    std::string JobFolder = takeBatchFolder();
    if (!JobFolder.empty())
      Settings.Directory = JobFolder;
    if (Settings.Directory.empty())
      Settings.Directory = claimFreeFolder("loopsmith-optimize-");
    ResultFolder Folder(Settings.Directory);
    // A job's folder was prepared when it was submitted.
    if (JobFolder.empty() && !Settings.IsDryRun)
      if (Error Failed = Folder.prepare(Force, Settings.Resume))
        return Failed;
    if (JobFolder.empty() && !BatchScript.empty()) {
      deferInterrupts();
      return searchInBatch(BatchScript, Program[0], Settings.Directory);
    }
    Settings.Progress = printProgress;
    Settings.SaveProfile = [&](const Experiment &Run) {
      return saveWithReport(Run, Settings.Directory);
    };
    Settings.SaveLog = [&](StringRef Name, StringRef Text) {
      if (Error Failed = Folder.write(Name, Text))
        printWarning(toString(std::move(Failed)));
    };
    Optimization Result;
    Error Failed = assist::optimize(Settings, Result);
    if (Settings.IsDryRun && !Failed) {
      llvm::outs() << renderOptimizationPlan(Result);
      return ExitSuccess;
    }
    // A search that cannot be resumed leaves the earlier results as they are.
    if (Failed &&
        (Settings.IsDryRun || (Settings.Resume && !Result.SecondsBefore)))
      return Failed;
    bool KeepsEarlier = Folder.holdsMoreThan(Result);
    Error Unsaved = Folder.save(Result);
    if (KeepsEarlier)
      llvm::outs()
          << "\nThis search confirmed no better result, so the earlier "
             "one stays in '"
          << Settings.Directory << "'.\n";
    else if (!Failed || !Result.Nests.empty())
      llvm::outs() << renderOptimizationSummary(Result, Settings.Directory);
    llvm::outs().flush();
    if (Failed || Unsaved)
      return joinErrors(std::move(Failed), std::move(Unsaved));
    return ExitSuccess;
  }

private:
  static Error readTolerance(StringRef Option, StringRef Text, double &Into) {
    if (!Text.empty() &&
        (Text.getAsDouble(Into) || !(Into >= 0 && Into < 1e300)))
      return failure(Option + " needs a number of 0 or more, not '" + Text +
                     "'");
    return Error::success();
  }

  Error readOptions() {
    if (Earlier.empty() && Settings.BuildCommand.empty())
      return failure("--build is required");
    if (Earlier.empty() && LeastGain)
      return failure("--min-speedup is for --validate DIR");
    if (!Earlier.empty() &&
        (Settings.Resume || Settings.IsDryRun || !Settings.From.empty() ||
         Force || !BatchScript.empty() || !Only.empty() || !Inputs.empty() ||
         MostLines))
      return failure(
          "--validate checks one run and searches nothing, so it takes "
          "none of --resume, --dry-run, --from, --force, --batch, --only, "
          "--input and --max-lines");
    if (MostLines != std::floor(MostLines))
      return failure("--max-lines needs a whole number");
    if (MostLines && MostLines < INT32_MAX)
      Settings.MostLines = MostLines;
    constexpr double MostThreads = 4096;
    if (Threads != std::floor(Threads) || Threads > MostThreads)
      return failure("--threads needs a whole number from 1 to " +
                     Twine(unsigned(MostThreads)));
    Settings.Threads = Threads;
    Settings.AssumesNoAlias = Assumed.noAlias();
    Settings.Rules = &Rules.Base;
    Settings.Confined = Confined.value();
    if (Error Failed = results::Reference::create(Settings.Ignored).takeError())
      return Failed;
    Settings.Launcher = splitWords(Launcher);
    if (Program.size() > 1 || Inputs.empty())
      Settings.Inputs.push_back(Program);
    for (const std::string &Each : Inputs)
      llvm::append_range(Settings.Inputs.emplace_back(1, Program[0]),
                         splitWords(Each));
    std::vector<std::string> Known = Rules.Base.names();
    llvm::append_values(Known, "source", "settings");
    llvm::SmallVector<StringRef> Names;
    llvm::SplitString(Only, Names, ", ");
    for (StringRef Name : Names) {
      if (!llvm::is_contained(Known, Name))
        return failure(
            "--only does not know '" + Name + "'; " +
            suggestName(Name, Known, "'loopsmith explain' lists the rules"));
      Settings.Only.push_back(Name.str());
    }
    if (Settings.Resume && (Force || Settings.Directory.empty()))
      return failure("--resume needs the earlier search's folder after -o, and "
                     "no --force");
    if (Relative.empty() && Absolute.empty())
      return Error::success();
    results::Tolerance &Allowed = Settings.Allowed.emplace();
    return joinErrors(
        readTolerance("--tolerance", Relative, Allowed.Relative),
        readTolerance("--absolute-tolerance", Absolute, Allowed.Absolute));
  }

  assist::OptimizeOptions Settings;
  RuleOptions Rules;
  ConfinementOption Confined;
  std::vector<std::string> Program, Inputs;
  std::string Launcher, BatchScript, Only, Relative, Absolute, Earlier;
  AssumeOption Assumed;
  double MostLines = 0, Threads = 0, LeastGain = 0;
  bool Force = false;
};

} // namespace

std::unique_ptr<Command> createOptimize() {
  return std::make_unique<Optimize>();
}

} // namespace loopsmith

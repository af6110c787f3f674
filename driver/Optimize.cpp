// loopsmith optimize: from a project to a patch that is checked and faster.

#include "analysis/ExperimentStore.h"
#include "assist/tune/Optimizer.h"
#include "driver/Command.h"
#include "report/ExperimentReport.h"
#include "report/OptimizationReport.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

namespace fs = llvm::sys::fs;

namespace loopsmith {
namespace {

class Optimize final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("--build", Settings.BuildCommand, "CMD",
                 "The shell command that builds the project from its root");
    Options.require();
    Options.text("-o,--output-dir", Settings.Directory, "DIR",
                 "Folder for the results (default: loopsmith-optimize-N)");
    Options.flag("--force", Force, "Replace the results that are there");
    Options.positive("--budget", Settings.BudgetSeconds, "SECONDS",
                     "The most time to take");
    Options.list("--output", Settings.OutputFiles, "FILE",
                 "Also compare this file that the program writes");
    Options.text("--check", Settings.CheckCommand, "CMD",
                 "Run this after the program; it must succeed and print the "
                 "same");
    Options.trailing(Settings.Program, "PROGRAM ARGS...", /*Required=*/true);
  }

  Expected<ExitStatus> run() override {
    if (Settings.Directory.empty())
      Settings.Directory = firstFreeName("loopsmith-optimize-");
    if (Error Failed = prepareDirectory())
      return Failed;
    Settings.Progress = printProgress;
    Settings.SaveProfile = [&](const Experiment &Run) {
      return saveWithReport(Run, Settings.Directory);
    };
    Settings.SaveLog = [&](StringRef Name, StringRef Text) {
      if (Error Failed = writeFile(pathOf(Name), Text))
        printWarning(toString(std::move(Failed)));
    };
    Optimization Result;
    Error Failed = assist::optimize(Settings, Result);
    Error Unsaved = save(Result);
    if (!Failed || !Result.Nests.empty())
      llvm::outs() << renderOptimizationSummary(Result, Settings.Directory);
    llvm::outs().flush();
    if (Failed || Unsaved)
      return joinErrors(std::move(Failed), std::move(Unsaved));
    return ExitSuccess;
  }

private:
  std::string pathOf(StringRef Name) const {
    return Settings.Directory + "/" + Name.str();
  }

  Error prepareDirectory() const {
    if (!fs::exists(pathOf("optimize.json")))
      return checkExperimentDirectory(Settings.Directory, Force);
    if (!Force)
      return failure("'" + Settings.Directory +
                     "' already holds results; add --force to replace them, or "
                     "choose another folder with -o");
    for (StringRef Name :
         {"optimize.patch", "unconfirmed.patch", "build.log", "run.log"})
      (void)fs::remove(pathOf(Name));
    return Error::success();
  }

  Error save(const Optimization &Result) const {
    std::vector<std::pair<StringRef, std::string>> Files = {
        {"optimize.patch", Result.Patch},
        {"optimize.json", renderOptimizationJson(Result)},
        {"report/optimize.html", renderOptimizationHtml(Result)}};
    if (!Result.UnconfirmedPatch.empty())
      Files.emplace_back("unconfirmed.patch", Result.UnconfirmedPatch);
    for (const auto &[Name, Text] : Files)
      if (Error Failed = writeFile(pathOf(Name), Text))
        return Failed;
    return Error::success();
  }

  assist::OptimizeOptions Settings;
  bool Force = false;
};

} // namespace

std::unique_ptr<Command> createOptimize() {
  return std::make_unique<Optimize>();
}

} // namespace loopsmith

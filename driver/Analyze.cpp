// loopsmith analyze: run a program, and say where its time goes and why.

#include "analysis/ExperimentStore.h"
#include "analysis/RunExperiment.h"
#include "driver/Command.h"
#include "report/ExperimentReport.h"
#include "support/Files.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/StringSaver.h"

#include <future>

namespace loopsmith {

/// The kernel throttles faster clocks, and slower ones say nothing.
constexpr double MinRate = 1, MaxRate = 20000;

static std::vector<std::string> splitWords(StringRef Line) {
  llvm::BumpPtrAllocator Allocator;
  llvm::StringSaver Saver(Allocator);
  llvm::SmallVector<const char *> Words;
  llvm::cl::TokenizeGNUCommandLine(Line, Saver, Words);
  return {Words.begin(), Words.end()};
}

namespace {

class Analyze final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("-o,--output", Directory, "DIR",
                 "Folder for the experiment (default: loopsmith-run-N)");
    Options.flag("--force", Force, "Replace an experiment that is there");
    Options.choice("--depth", Level, {"sample", "trace"},
                   "'trace' runs the program a second time to count trips");
    Options.text("--launcher", Launcher, "CMD",
                 "Start the program through this, as in 'mpirun -n 4'");
    Options.text("--cpu", Settings.Cpu, "NAME",
                 "Model this CPU instead of the host");
    Options.positive("--rate", Settings.SampleRate, "HZ",
                     "Samples per second of CPU time");
    Options.trailing(Spec.Words, "PROGRAM ARGS...", /*Required=*/true);
  }

  Expected<ExitStatus> run() override {
    if (Settings.SampleRate < MinRate || Settings.SampleRate > MaxRate)
      return usageError("--rate must be from " + Twine(int(MinRate)) + " to " +
                        Twine(int(MaxRate)));
    if (Directory.empty())
      Directory = firstFreeName("loopsmith-run-");
    if (Error Failed = checkExperimentDirectory(Directory, Force))
      return Failed;
    Settings.Level = Level == "trace" ? Depth::Trace : Depth::Sample;
    Settings.Launcher = splitWords(Launcher);
    Settings.Progress = printProgress;
    Expected<Experiment> Run = runExperiment(Spec, Settings);
    if (!Run)
      return Run.takeError();

    // If the disk is full, the summary is all that is left of the run.
    Error Unsaved = save(*Run);
    llvm::outs() << '\n' << renderSummary(*Run);
    if (!Unsaved)
      llvm::outs() << "\nFull report: " << htmlReportPath(Directory) << '\n';
    llvm::outs().flush();
    if (Unsaved)
      return Unsaved;
    if (Run->isPartial())
      return failure("the program " + Run->Result.describe() +
                     "; what was sampled is kept in '" + Directory + "'");
    return ExitSuccess;
  }

private:
  Error save(const Experiment &Run) const {
    std::future<std::string> Html =
        std::async([&Run] { return renderHtml(Run); });
    if (Error Failed = saveExperiment(Run, Directory))
      return Failed;
    return writeFile(htmlReportPath(Directory), Html.get());
  }

  ProcessSpec Spec;
  ExperimentOptions Settings;
  std::string Directory, Level = "sample", Launcher;
  bool Force = false;
};

} // namespace

std::unique_ptr<Command> createAnalyze() { return std::make_unique<Analyze>(); }

} // namespace loopsmith

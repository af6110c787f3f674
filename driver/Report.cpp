// loopsmith report: render an experiment again, with no run.

#include "analysis/ExperimentJson.h"
#include "analysis/ExperimentStore.h"
#include "driver/Command.h"
#include "report/ExperimentReport.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"

namespace loopsmith {
namespace {

class Report final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("DIR", Directory, "", "The folder that 'analyze' wrote");
    Options.require();
    Options.choice("--format", Format, {"text", "json", "html"},
                   "What to write");
    Options.text("-o,--output", Output, "PATH",
                 "Write here; '-' is the standard output, which is the "
                 "default but for HTML (DIR/report/index.html)");
  }

  Expected<ExitStatus> run() override {
    Expected<Experiment> Run = loadExperiment(Directory);
    if (!Run)
      return Run.takeError();
    bool IsHtml = Format == "html";
    std::string Text = IsHtml             ? renderHtml(*Run)
                       : Format == "json" ? encodeExperiment(*Run)
                                          : renderSummary(*Run);
    if (Output.empty())
      Output = IsHtml ? htmlReportPath(Directory) : "-";
    else if (IsHtml && (llvm::sys::fs::is_directory(Output) ||
                        StringRef(Output).ends_with("/")))
      Output = StringRef(Output).rtrim('/').str() + "/index.html";
    if (Output == "-") {
      llvm::outs() << Text;
      return ExitSuccess;
    }
    if (Error Failed = writeFile(Output, Text))
      return Failed;
    printProgress("wrote " + Output);
    return ExitSuccess;
  }

private:
  std::string Directory, Format = "text", Output;
};

} // namespace

std::unique_ptr<Command> createReport() { return std::make_unique<Report>(); }

} // namespace loopsmith

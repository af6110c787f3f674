// loopsmith report: render an experiment again, with no run.

#include "analysis/BoltProfile.h"
#include "analysis/ExperimentJson.h"
#include "analysis/ExperimentStore.h"
#include "analysis/Findings.h"
#include "analysis/RunExperiment.h"
#include "analysis/rules/Remedies.h"
#include "driver/RuleOptions.h"
#include "report/ExperimentReport.h"
#include "support/Files.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace loopsmith {

static std::vector<std::string> tableNames() {
  std::vector<std::string> Names;
  for (const RunTable &Each : allRunTables())
    Names.emplace_back(Each.Name);
  return Names;
}

static std::string renderText(const Experiment &Run,
                              ArrayRef<StringRef> Tables) {
  std::vector<std::string> Parts;
  for (StringRef Name : Tables)
    for (const RunTable &Each : allRunTables())
      if (Name == Each.Name)
        Parts.push_back(renderTable(Run, Each));
  return Parts.empty() ? renderSummary(Run) : llvm::join(Parts, "\n");
}

namespace {

class Report final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("DIR", Directory, "", "The folder that 'analyze' wrote");
    Options.require();
    Options.choice("--format", Format, {"text", "json", "html", "bolt"},
                   "What to write");
    Rules.declare(Options);
    Options.text("--show", Shown, "LIST",
                 "Tables to print in place of the summary: " +
                     llvm::join(tableNames(), ", "));
    Options.text("-o,--output", Output, "PATH",
                 "Write here; '-' is the standard output, which is the "
                 "default but for HTML (DIR/report/index.html)");
  }

  Expected<ExitStatus> run() override {
    if (!Shown.empty() && Format != "text")
      return usageError(
          "--show is for text; the other formats hold every table");
    std::vector<std::string> Known = tableNames();
    llvm::SmallVector<StringRef> Names;
    llvm::SplitString(Shown, Names, ", ");
    for (StringRef Name : Names)
      if (!llvm::is_contained(Known, Name))
        return usageError("--show does not know '" + Name + "'; " +
                          suggestName(Name, Known));
    if (!Rules.load())
      return ExitFailure;
    Expected<Experiment> Run = open();
    if (!Run)
      return Run.takeError();
    if (!Rules.Paths.empty()) {
      drawFindings(*Run, Rules.Base);
      rules::warnOfUndecidedRules(*Run, Rules.Base);
    }
    BoltProfile Layout;
    if (Format == "bolt")
      if (Error Failed = makeBoltProfile(*Run).moveInto(Layout))
        return Failed;
    bool IsHtml = Format == "html";
    std::string Text = IsHtml             ? renderHtml(*Run)
                       : Format == "json" ? encodeExperiment(*Run)
                       : Format == "bolt" ? Layout.Text
                                          : renderText(*Run, Names);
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
  /// The records stay, since a job script may have further steps to run.
  Expected<Experiment> open() const {
    std::optional<Inbox> Job = findUnmergedJob(Directory);
    if (!Job)
      return loadExperiment(Directory);
    bool IsOver = llvm::none_of(Job->records(), Inbox::isAlive);
    Expected<Experiment> Run = mergeExperiment(*Job);
    if (Run && IsOver)
      if (Error Failed = saveWithReport(*Run, Directory))
        printWarning(toString(std::move(Failed)));
    return Run;
  }

  std::string Directory, Format = "text", Output, Shown;
  RuleOptions Rules;
};

} // namespace

std::unique_ptr<Command> createReport() { return std::make_unique<Report>(); }

} // namespace loopsmith

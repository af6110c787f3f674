// loopsmith report: render an experiment or a series again, with no run.

#include "analysis/experiment/BoltProfile.h"
#include "analysis/experiment/ExperimentJson.h"
#include "analysis/experiment/ExperimentStore.h"
#include "analysis/experiment/Roofline.h"
#include "analysis/profile/RunExperiment.h"
#include "analysis/rules/Remedies.h"
#include "assist/advice/RecordedCommands.h"
#include "assist/advice/Review.h"
#include "driver/RuleOptions.h"
#include "driver/SeriesOptions.h"
#include "report/experiment/ExperimentReport.h"
#include "report/experiment/FindingReports.h"

namespace loopsmith {

namespace {

class Report final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("DIR", Directory, "",
                 "The folder that 'analyze', 'scale' or 'stability' wrote");
    Options.require();
    Output.declare(Options, {"warnings", "sarif", "bolt"});
    Rules.declare(Options);
  }

  Expected<ExitStatus> run() override {
    std::string Stem =
        StringRef(htmlReportPath(Directory)).rsplit('.').first.str();
    if (holdsSeries(Directory)) {
      if (isOwnFormat())
        return usageError((Output.Format == "bolt" ? "a profile for BOLT comes"
                                                   : "findings come") +
                          std::string(" from one run, such as '") +
                          seriesRunPath(Directory, 0) + "'");
      Expected<Renderings> Study = studySeries(Directory);
      return Study ? Output.write(*Study, Stem, Directory) : Study.takeError();
    }
    if (!Rules.load())
      return ExitFailure;
    Expected<Experiment> Run = open();
    if (!Run)
      return Run.takeError();
    adoptCachedCeilings(*Run);
    if (!Rules.Paths.empty() || (Run->Samples && hasProbeRecords(Directory))) {
      assist::reviewRun(*Run, Rules.Base, assist::recordedCommands(*Run));
      rules::warnOfUndecidedRules(*Run, Rules.Base);
    }
    if (!isOwnFormat() || !Output.Shown.empty())
      return Output.write(
          {[&] { return makeDocument(*Run); },
           [&] { return encodeExperiment(*Run); },
           [&](size_t Width) { return summarize(*Run, Width); }},
          Stem, Directory);
    Expected<std::string> Text = render(*Run);
    if (Error Failed = Text ? Output.put(*Text) : Text.takeError())
      return Failed;
    return ExitSuccess;
  }

private:
  bool isOwnFormat() const {
    return llvm::is_contained({"warnings", "sarif", "bolt"}, Output.Format);
  }

  Expected<std::string> render(const Experiment &Run) const {
    if (Output.Format == "warnings")
      return renderWarnings(Run, mainFindings(Run));
    if (Output.Format == "sarif")
      return renderSarif(Run, Rules.Base, mainFindings(Run));
    Expected<BoltProfile> Layout = makeBoltProfile(Run);
    return Layout ? Expected<std::string>(Layout->Text) : Layout.takeError();
  }

  /// An editor can follow the lines after the summary.
  std::string summarize(const Experiment &Run, size_t Width) const {
    std::vector<const Finding *> Placed = mainFindings(Run);
    llvm::erase_if(Placed, [](const Finding *Each) { return !Each->Line; });
    return renderSummary(Run, Directory, Width) +
           (Placed.empty()
                ? ""
                : "\nFindings in the source\n" + renderWarnings(Run, Placed));
  }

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

  std::string Directory;
  OutputOptions Output;
  RuleOptions Rules;
};

} // namespace

std::unique_ptr<Command> createReport() { return std::make_unique<Report>(); }

} // namespace loopsmith

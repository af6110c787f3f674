// loopsmith report: render an experiment or a series again, with no run.

#include "analysis/experiment/BoltProfile.h"
#include "analysis/experiment/ExperimentJson.h"
#include "analysis/experiment/ExperimentStore.h"
#include "analysis/experiment/Roofline.h"
#include "analysis/profile/RunExperiment.h"
#include "analysis/rules/Findings.h"
#include "analysis/rules/Remedies.h"
#include "assist/rewrite/RecordedCommands.h"
#include "assist/rewrite/ThreadReview.h"
#include "driver/RuleOptions.h"
#include "driver/SeriesOptions.h"
#include "report/experiment/ExperimentReport.h"

namespace loopsmith {

namespace {

class Report final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("DIR", Directory, "",
                 "The folder that 'analyze', 'scale' or 'stability' wrote");
    Options.require();
    Output.declare(Options, {"bolt"});
    Rules.declare(Options);
  }

  Expected<ExitStatus> run() override {
    std::string Stem =
        StringRef(htmlReportPath(Directory)).rsplit('.').first.str();
    if (holdsSeries(Directory)) {
      if (Output.Format == "bolt")
        return usageError("a profile for BOLT comes from one run, such as '" +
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
    if (!Rules.Paths.empty()) {
      drawFindings(*Run, Rules.Base);
      assist::reviewOpenMp(*Run, assist::recordedCommands(*Run));
      rules::warnOfUndecidedRules(*Run, Rules.Base);
    }
    if (Output.Format != "bolt" || !Output.Shown.empty())
      return Output.write({[&] { return makeDocument(*Run); },
                           [&] { return encodeExperiment(*Run); },
                           [&] { return renderSummary(*Run, Directory); }},
                          Stem, Directory);
    Expected<BoltProfile> Layout = makeBoltProfile(*Run);
    if (Error Failed = Layout ? Output.put(Layout->Text) : Layout.takeError())
      return Failed;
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

  std::string Directory;
  OutputOptions Output;
  RuleOptions Rules;
};

} // namespace

std::unique_ptr<Command> createReport() { return std::make_unique<Report>(); }

} // namespace loopsmith

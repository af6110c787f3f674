#include "driver/SeriesOptions.h"

#include "analysis/experiment/ExperimentStore.h"
#include "assist/advice/SerialLoops.h"
#include "report/document/Formats.h"
#include "report/experiment/ExperimentReport.h"
#include "report/studies/StudyReports.h"
#include "support/Files.h"

#include "llvm/Support/raw_ostream.h"

namespace loopsmith {

Expected<unsigned> parseCount(StringRef Option, StringRef Text) {
  constexpr unsigned Most = 65535;
  unsigned Count = 0;
  if (Text.trim().getAsInteger(10, Count) || !Count || Count > Most)
    return failure(Option + ": '" + Text +
                   "' is not a whole number from 1 to " + Twine(Most));
  return Count;
}

void SeriesOptions::declare(Options &Options) {
  Options.text("-o,--output", Directory, "DIR",
               "Folder for the runs and the report (default: a new one)");
  Options.flag("--force", Force, "Replace a series that is there");
  Options.choice("--format", Format, {"text", "json"},
                 "What to print; 'loopsmith report DIR' has more formats");
  Options.trailing(Done.Command, "PROGRAM ARGS...", /*Required=*/true);
}

template <typename T> static Renderings renderingsOf(T Study) {
  auto Shared = std::make_shared<T>(std::move(Study));
  return {[Shared] { return makeDocument(*Shared); },
          [Shared] { return renderJson(*Shared); }};
}

Expected<Renderings> studySeries(StringRef Directory) {
  Expected<Series> Done = loadSeries(Directory);
  if (!Done)
    return Done.takeError();
  Expected<std::vector<Experiment>> Runs = loadSeriesRuns(Directory, *Done);
  if (!Runs)
    return Runs.takeError();
  if (Done->Kind == "stability")
    return renderingsOf(studyStability(*Done, *Runs));
  ScalingStudy Study = studyScaling(*Done, *Runs);
  assist::reviewSerialLoops(Study, *Runs);
  return renderingsOf(std::move(Study));
}

static Error report(const std::string &Directory, StringRef Format) {
  Expected<Renderings> Study = studySeries(Directory);
  if (!Study)
    return Study.takeError();
  Document Made = Study->MakeDocument();
  llvm::outs() << (Format == "json"
                       ? Study->MakeJson()
                       : "\n" + renderText(Made.Pages[0], outputWidth()));
  if (Error Failed =
          writeInside(Directory, htmlReportPath(Directory), renderHtml(Made)))
    return Failed;
  if (Format != "json")
    llvm::outs() << "\nFull report: " << htmlReportPath(Directory) << '\n';
  llvm::outs().flush();
  return Error::success();
}

Expected<ExitStatus> SeriesOptions::run(ArrayRef<RunSetting> Plan,
                                        StringRef Prefix) {
  if (Directory.empty())
    Directory = claimFreeFolder(Prefix);
  Done.Launcher = splitWords(Launcher);
  ExperimentOptions Settings;
  Settings.Progress = printProgress;
  Settings.Sampling.MayLowerRate = Settings.Sampling.InDepth = true;
  Error Stopped = runSeries(Plan, Directory, Force, Settings, Done);
  if (!Done.Runs.empty())
    Stopped = joinErrors(std::move(Stopped), report(Directory, Format));
  if (Stopped)
    return failure(toString(std::move(Stopped)) +
                   (Done.Runs.empty() ? ""
                                      : "; the finished runs are kept in '" +
                                            Directory + "'"));
  return ExitSuccess;
}

} // namespace loopsmith

// The values for assets/experiment.html.

#include "analysis/ExperimentStore.h"
#include "analysis/WholeProgram.h"
#include "report/ExperimentReport.h"
#include "report/ExperimentWords.h"
#include "report/Format.h"
#include "report/Html.h"
#include "report/LoopView.h"
#include "support/Files.h"

#include "llvm/Support/Path.h"

#include <future>
#include <nlohmann/json.hpp>

using Json = nlohmann::ordered_json;
using llvm::sys::path::filename;

namespace loopsmith {

/// These keep the page quick to write and to open.
constexpr size_t ShownLoops = 200, ShownFunctions = 1000, ShownFindings = 8,
                 ShownRows = 500;

static Json labelled(StringRef Label, StringRef Value) {
  return {{"label", Label}, {"value", Value}};
}

static Json viewTiles(const Experiment &Run) {
  if (!Run.wasSampled())
    return Json::array({labelled("loops, traced by an instrumented file",
                                 formatNumber(Run.Loops.size()))});
  Json Tiles = {labelled("elapsed", formatSeconds(Run.Result.WallSeconds)),
                labelled(std::string("samples: ") + sampleQuality(Run.Samples),
                         formatNumber(Run.Samples))};
  if (!Run.Samples)
    return Tiles;
  auto AddShare = [&](StringRef Label, std::optional<double> Share) {
    if (Share)
      Tiles.push_back(labelled(Label, formatPercent(Share, 0)));
  };
  AddShare("in loops", Run.loopCoverage(false));
  AddShare("in innermost loops", Run.loopCoverage(true));
  AddShare("array access efficiency", Run.ArrayAccessEfficiency);
  AddShare("unit-stride streams", Run.UnitStrideShare);
  AddShare("compiler options score", Run.OptionsScore);
  for (const auto &[Words, Speedup] : listParallelWhatIfs(Run))
    Tiles.push_back(labelled(Words + ", modelled", formatSpeedup(Speedup)));
  return Tiles;
}

static Json viewFinding(const Experiment &Run, const Finding &Item) {
  return {{"rule", Item.Rule},
          {"loop", Item.Loop.value_or(0)},
          {"line", Item.Loop ? "" : placeOf(Run, Item)},
          {"place", Item.Loop ? placeOf(Run.Loops[*Item.Loop].Code) : ""},
          {"message", describeFinding(Item)},
          {"share", Item.Loop ? formatPercent(Item.Coverage) : ""},
          {"gain", Item.Speedup ? formatSpeedup(Item.Speedup) : ""},
          {"basis", Item.IsMeasured ? "measured" : "modelled"},
          {"advice", asSentence(Item.Advice)},
          {"run", Item.Command}};
}

static Json viewFunction(const Experiment &Run,
                         const MeasuredFunction &Function) {
  return {{"name", Function.Name},
          {"brief", briefFunctionName(Function.Name)},
          {"place",
           Function.Line ? formatPosition(Function.File, Function.Line) : ""},
          {"module", filename(Function.Module)},
          {"category", Function.Category},
          {"samples", formatNumber(Function.Samples)},
          {"quality", sampleQuality(Function.Samples)},
          {"share", formatPercent(Function.Coverage)},
          {"with_callees", formatPercent(Function.CoverageWithCallees)},
          {"bar", formatPercent(Function.Samples ? Function.Coverage /
                                                       Run.Functions[0].Coverage
                                                 : 0,
                                0)}};
}

static Json viewFacts(const Experiment &Run) {
  if (!Run.wasSampled())
    return Json::array({labelled("Instrumented", describeCommand(Run))});
  const ProcessResult &Result = Run.Result;
  Json Facts = {
      labelled("Command", describeCommand(Run)),
      labelled("Folder", Run.Directory),
      labelled("The program", Result.describe()),
      labelled("CPU time", formatSeconds(Result.UserSeconds) + " user, " +
                               formatSeconds(Result.SystemSeconds) + " kernel"),
      labelled("Page faults", formatNumber(Result.PageFaults)),
      labelled("Depth", Run.Depth),
      labelled("Sampling", formatNumber(Run.SampleRate) +
                               " samples per second of user time")};
  for (const MeasuredModule &Module : Run.Modules)
    Facts.push_back(
        labelled(formatCount(Module.Samples, "sample"), Module.Path));
  return Facts;
}

static std::string countHidden(size_t Count, size_t Shown, StringRef Noun) {
  return Count > Shown ? formatCount(Count - Shown, Noun) : "";
}

std::string renderHtml(const Experiment &Run) {
  std::string Program = filename(Run.Command.front()).str();
  Json Page = {
      {"program", Program},
      {"command", describeCommand(Run)},
      {"host", Run.Host},
      {"date", Run.Date},
      {"cpu", Run.Cpu.empty() ? "this CPU" : Run.Cpu},
      {"traced", Run.isTraced()},
      {"warnings", listWarnings(Run)},
      {"tiles", viewTiles(Run)},
      {"facts", viewFacts(Run)},
      {"more_findings",
       countHidden(Run.Findings.size(), ShownFindings, "more finding")},
      {"more_loops", countHidden(Run.Loops.size(), ShownLoops, "more loop")}};
  for (const Finding &Item : ArrayRef(Run.Findings).take_front(ShownFindings))
    Page["findings"].push_back(viewFinding(Run, Item));
  for (unsigned Id : rankByGain(Run))
    if (Id < ShownLoops)
      Page["loops"].push_back(viewLoop(Run, Run.Loops[Id], ShownLoops));
  for (const MeasuredFunction &Function :
       ArrayRef(Run.Functions).take_front(ShownFunctions))
    Page["functions"].push_back(viewFunction(Run, Function));
  for (const auto &[Key, Gain] : Run.Potentials)
    if (Key != "perfect_runtime" && Key != "perfect_balance")
      Page["potentials"].push_back({{"name", describeWhatIf(Key)},
                                    {"speedup", formatSpeedup(Gain.Speedup)},
                                    {"count", Gain.LoopsFor80Percent}});
  for (const auto &[Name, Share] : rankCategories(Run.Categories))
    Page["categories"].push_back(
        {{"name", Name}, {"share", formatPercent(Share)}});
  for (const RunTable &Each : allRunTables())
    if (Table Figures = Each.Make(Run); !Figures.Rows.empty()) {
      Page["run_tables"].push_back(viewTable(Figures, ShownRows));
      Page["run_tables"].back()["id"] = Each.Name;
    }
  return renderPage(Program + " - Loopsmith", "experiment.html", Page);
}

Error saveWithReport(const Experiment &Run, StringRef Directory) {
  std::future<std::string> Html =
      std::async([&Run] { return renderHtml(Run); });
  if (Error Failed = saveExperiment(Run, Directory))
    return Failed;
  return writeFile(htmlReportPath(Directory), Html.get());
}

std::string htmlReportPath(StringRef Directory) {
  return (Directory.rtrim('/') + "/report/index.html").str();
}

} // namespace loopsmith

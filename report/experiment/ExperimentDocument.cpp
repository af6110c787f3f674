// The order of an experiment's pages.

#include "analysis/experiment/ExperimentStore.h"
#include "report/Format.h"
#include "report/document/Formats.h"
#include "report/experiment/ExperimentReport.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"
#include "report/experiment/RunTables.h"
#include "report/experiment/TraceReport.h"
#include "support/Files.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Path.h"

#include <future>
#include <numeric>

namespace loopsmith {

static Chart threadChart(const Experiment &Run) {
  constexpr size_t MostThreads = 64;
  Chart Times = {"Time by thread", Chart::Bars, "", "seconds"};
  std::vector<const ThreadTime *> Workers;
  for (const ThreadTime &Thread : Run.Threads)
    if (Thread.Works)
      Workers.push_back(&Thread);
  size_t Step = llvm::divideCeil(Workers.size(), MostThreads);
  if (Step > 1)
    Times.Note = "It shows one thread in " + std::to_string(Step) + ".";
  for (const auto &[Name, Share] : rankCategories(Run.Categories)) {
    Times.Series.push_back({Name});
    for (size_t Index = 0; Index < Workers.size(); Index += Step) {
      const ThreadTime &Own = *Workers[Index];
      Times.Series.back().Values.push_back(
          {0, Own.Categories.count(Name) ? Own.Categories.at(Name) : 0,
           (Own.Rank ? "rank " + std::to_string(*Own.Rank) + ", " : "") +
               "thread " + std::to_string(Own.Thread)});
    }
  }
  return Times;
}

Document makeDocument(const Experiment &Run) {
  auto Index = std::make_shared<RunIndex>(Run);
  Document Report = {
      llvm::sys::path::filename(Run.Command.front()).str(),
      describeCommand(Run) +
          (Run.wasSampled() ? " on " + Run.Host + ", " + Run.Date : "")};
  Report.MainTable = "loops";
  std::vector<unsigned> All(Run.Loops.size());
  std::iota(All.begin(), All.end(), 0);
  Table Loops = named("loops", loopTable(*Index, std::move(All)));
  Report.Pages = {
      makeSummaryPage(*Index),
      makeActionsPage(Run),
      makeMetricsPage(Run),
      makeCategoriesPage(Run),
      {"functions",
       "Functions",
       {{functionTable(*Index)}, {eventTable(Run)}, {argumentTable(Run)}}},
      {"chains", "Call chains", {{makeFlameGraph(*Index)}, {callTree(*Index)}}},
      {"loops", "Loops", {{std::move(Loops)}}},
      {"instances",
       "Loop instances",
       {{tripTable(Run)}, {bucketTable(Run)}, {streamTable(Run)}}},
      {"variants", "Variants", {{named("variants", variantTable(Run.Loops))}}},
      makeRooflinePage(Run),
      {"threads",
       "Threads and ranks",
       {{threadChart(Run)},
        {threadTable(Run)},
        {processTable(Run)},
        {nodeTable(Run)}}},
      {"openmp", "OpenMP", {{openMpTable(Run)}}},
      {"mpi", "MPI and PGAS", {{waitTable(Run)}, {callTable(Run)}}},
      {"io", "Input and output", {{fileTable(Run)}}},
      makeTopologyPage(Run),
      makeConfigurationPage(Run)};
  for (unsigned Id = 0; Id < Run.Loops.size(); ++Id)
    Report.Details.emplace_back(
        [Index, Id] { return makeLoopPage(*Index, Id); });
  for (size_t Number = 0; Number < Index->Functions.all().size(); ++Number)
    Report.Details.emplace_back(
        [Index, Number] { return makeFunctionPage(*Index, Number); });
  return Report;
}

Error saveWithReport(const Experiment &Run, StringRef Directory) {
  std::future<std::string> Html =
      std::async([&Run] { return renderHtml(makeDocument(Run)); });
  if (Error Failed = saveExperiment(Run, Directory))
    return Failed;
  return writeInside(Directory, htmlReportPath(Directory), Html.get());
}

std::string htmlReportPath(StringRef Directory) {
  return (Directory.rtrim('/') + "/report/index.html").str();
}

} // namespace loopsmith

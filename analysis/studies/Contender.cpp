#include "analysis/studies/Contender.h"

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/ExperimentStore.h"
#include "analysis/model/StaticAnalyzer.h"
#include "analysis/profile/RunExperiment.h"
#include "analysis/rules/Issues.h"
#include "analysis/studies/Series.h"
#include "postlink/image/Names.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Parallel.h"

namespace loopsmith {

static void addFunction(const Image &Binary, const Function &Code,
                        std::vector<StaticLoop> Loops, Experiment &Into) {
  MeasuredFunction &New = Into.Functions.emplace_back();
  New.Name = sourceName(Binary, Code);
  New.Module = Binary.path();
  New.Unit = Binary.unitAt(Code.entry()).value_or(CompileUnit());
  New.Category = categorize("", Code.Symbol, !New.Unit.File.empty());
  shiftIds(Loops, Into.Loops.size());
  for (StaticLoop &Each : Loops) {
    MeasuredLoop &Loop = Into.Loops.emplace_back();
    Loop.Code = std::move(Each);
    Loop.Code.Function = New.Name;
    Loop.Category = New.Category;
  }
}

static Error readBinary(const std::string &Path, const std::string &Cpu,
                        Experiment &Into) {
  auto Images = Image::openAll(Path);
  if (!Images)
    return Images.takeError();
  Into.Command = {Path};
  for (const std::unique_ptr<Image> &Binary : *Images) {
    auto Analyzer = StaticAnalyzer::create(*Binary, {Cpu});
    if (!Analyzer)
      return Analyzer.takeError();
    Into.Cpu = (*Analyzer)->cpu();
    Into.Modules.push_back({Binary->path(), Binary->buildId()});
    llvm::append_range(Into.Warnings, Binary->warnings());
    ArrayRef<Function> Functions = Binary->functions();
    std::vector<std::vector<StaticLoop>> Loops(Functions.size());
    llvm::parallelFor(0, Functions.size(), [&](size_t Index) {
      if (!Functions[Index].IsFragment)
        Loops[Index] =
            rules::withIssues((*Analyzer)->analyze(Functions[Index]));
    });
    for (auto [Code, Own] : llvm::zip(Functions, Loops))
      if (!Own.empty() || !Binary->sourceAt(Code.entry()).empty())
        addFunction(*Binary, Code, std::move(Own), Into);
  }
  return Error::success();
}

static Error readSeries(Contender &Into) {
  Expected<Series> Done = loadSeries(Into.Name);
  if (!Done)
    return Done.takeError();
  if (Done->Kind != "stability")
    return failure("the runs in '" + Into.Name +
                   "' have different settings; name one of them, as in '" +
                   seriesRunPath(Into.Name, 0) + "'");
  for (const SeriesRun &Run : Done->Runs)
    Into.Seconds.push_back(Run.Seconds);
  std::vector<double> Sorted = Into.Seconds;
  llvm::sort(Sorted);
  size_t Median = llvm::find(Into.Seconds, Sorted[(Sorted.size() - 1) / 2]) -
                  Into.Seconds.begin();
  if (Error Failed =
          loadExperiment(seriesRunPath(Into.Name, Median)).moveInto(Into.Run))
    return Failed;
  if (!Done->StoppedBecause.empty())
    Into.Run.Gaps.push_back("the series stopped at " + Done->StoppedBecause);
  return Error::success();
}

static Error readExperiment(Contender &Into) {
  if (Error Failed = loadExperiment(Into.Name).moveInto(Into.Run))
    return Failed;
  if (!Into.Run.wasSampled() || !(Into.Run.Result.WallSeconds > 0))
    return failure(
        "'" + Into.Name +
        "' has no timed run to compare; make one with 'loopsmith analyze'");
  Into.Seconds = {Into.Run.Result.WallSeconds};
  return Error::success();
}

Expected<Contender> loadContender(const std::string &Path,
                                  const std::string &Cpu) {
  Contender Found = {Path, {}, {}};
  if (Error Failed = llvm::sys::fs::is_regular_file(Path)
                         ? readBinary(Path, Cpu, Found.Run)
                     : holdsSeries(Path) ? readSeries(Found)
                                         : readExperiment(Found))
    return Failed;
  return Found;
}

} // namespace loopsmith

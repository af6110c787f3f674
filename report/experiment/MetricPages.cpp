// The figures of the whole program.

#include "analysis/experiment/WholeProgram.h"
#include "report/Format.h"
#include "report/MachineWords.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"

namespace loopsmith {

static Table metricTable(const Experiment &Run) {
  Table Metrics = {"Metrics",
                   "Profiled time is that of the samples, summed over the "
                   "threads. Shares are of the whole run, with its time in the "
                   "kernel and asleep. " +
                       std::string(ProgramScoresNote),
                   {"metric", ">value"},
                   {}};
  if (Run.wasSampled()) {
    Metrics.addFact("total time", Cell::seconds(Run.Result.WallSeconds));
    Metrics.addFact("profiled time",
                    Cell::seconds(Run.Samples / Run.SampleRate, Run.Samples));
    Metrics.addFact("samples", Cell::count(Run.Samples));
  }
  if (Run.Samples) {
    auto User = Run.CpuCategories.find("user");
    Metrics.addFact("time in loops",
                    Cell::share(Run.loopCoverage(false), Run.Samples));
    Metrics.addFact("time in innermost loops",
                    Cell::share(Run.loopCoverage(true), Run.Samples));
    if (User != Run.CpuCategories.end())
      Metrics.addFact("time in user code",
                      Cell::share(User->second, Run.Samples));
  }
  Metrics.addFact("compiler options score", Cell::share(Run.OptionsScore));
  Metrics.addFact("array access efficiency",
                  Cell::share(Run.ArrayAccessEfficiency));
  Metrics.addFact("consecutive array accesses",
                  Cell::share(Run.UnitStrideShare));
  return named("metrics", std::move(Metrics));
}

Page makeMetricsPage(const Experiment &Run) {
  constexpr size_t LongestCurve = 50;
  Table Potentials = {"Potential speedups",
                      "Upper bounds for the whole program, from a model with "
                      "all data in the L1 cache. 'Loops for 80%' is how many "
                      "loops would have to change to get 80% of that gain.",
                      {"if", ">speedup", ">loops for 80%"},
                      {}};
  Chart Curves = {"Cumulative gain", Chart::Plot,
                  "loops changed, the best first", "speedup of the program"};
  for (const auto &[Key, Gain] : Run.Potentials) {
    if (Key == "perfect_runtime" || Key == "perfect_balance")
      continue;
    Potentials.Rows.push_back({"every loop had " + describeWhatIf(Key),
                               Cell::ratio(Gain.Speedup),
                               Cell::count(Gain.LoopsFor80Percent)});
    Curves.Series.push_back({describeWhatIf(Key), {{0, 1}}});
    std::vector<ChartPoint> &Points = Curves.Series.back().Values;
    for (double Speedup : gainCurve(Run, Key))
      if (Points.size() <= LongestCurve)
        Points.push_back({double(Points.size()), Speedup});
  }
  for (const auto &[Words, Speedup] : listParallelWhatIfs(Run))
    Potentials.Rows.push_back(
        {"it ran " + Words, Cell::ratio(Speedup), UnknownFigure});
  return {"metrics",
          "Global metrics",
          {{metricTable(Run), Panel::Left},
           {named("potentials", std::move(Potentials)), Panel::Right},
           {std::move(Curves)}}};
}

Page makeCategoriesPage(const Experiment &Run) {
  Table Categories = {
      "Categories",
      "'All time' counts the kernel, sleep, and what a library calls for its "
      "work. "
      "'Own code' is the share of the time in the category's functions.",
      {"category", ">all time", ">own code"},
      {}};
  Chart Shares = {
      "Time by category", Chart::Bars, "", "% of all time", {{"time"}}};
  for (const auto &[Name, Share] : rankCategories(Run.Categories)) {
    auto Own = Run.CpuCategories.find(Name);
    Categories.Rows.push_back({Name, Cell::share(Share),
                               Own == Run.CpuCategories.end()
                                   ? UnknownFigure
                                   : Cell::share(Own->second)});
    Shares.Series[0].Values.push_back({0, 100 * Share, Name});
  }
  Table Modules = {
      "Modules", "", {"module", ">time", ">samples", "owner", "build id"}, {}};
  for (const MeasuredModule &Each : Run.Modules)
    if (Run.Samples)
      Modules.Rows.push_back(
          {Each.Path,
           Cell::share(Run.shareOfSamples(Each.Samples), Each.Samples),
           Cell::count(Each.Samples), Each.IsSystem ? "system" : "user",
           Each.BuildId});
  return {"categories",
          "Categories",
          {{std::move(Shares), Panel::Left},
           {named("categories", std::move(Categories)), Panel::Right},
           {named("modules", std::move(Modules))}}};
}

} // namespace loopsmith

// The hot loops under the ceilings of their host.

#include "analysis/experiment/Roofline.h"
#include "report/Format.h"
#include "report/MachineReport.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"

namespace loopsmith {

Table rooflineTable(const Experiment &Run) {
  Table Loops = {"Loops under their roofs",
                 "Rates are those of one thread. A loop's roof is the lowest "
                 "ceiling above it: "
                 "a level of memory, or the peak of its own vector width. 'To "
                 "top' is the distance to L1 and the widest vectors.",
                 {"loop", ">time", ">FLOP/byte", ">GFLOP/s", "roof",
                  ">roof GFLOP/s", ">to roof", ">to top", "function"},
                 {}};
  for (const RooflinePoint &Point : placeOnRoofline(Run)) {
    const MeasuredLoop &Loop = Run.Loops[Point.Loop];
    Loops.Rows.push_back({loopCell(Loop.Code),
                          Cell::share(Loop.Coverage, Loop.Samples),
                          Cell::count(Point.Intensity), Cell::giga(Point.Flops),
                          Point.Roof, Cell::giga(Point.RoofFlops),
                          Cell::ratio(Point.RoofFlops / Point.Flops),
                          Cell::ratio(Point.TopFlops / Point.Flops),
                          Cell::function(Loop.Code.Function)});
  }
  return named("roofline", std::move(Loops));
}

static void addChart(const Experiment &Run, bool IsSingle, Page &Into) {
  ChartSeries Loops = {"loops", {}, ChartSeries::Points};
  double From = 1, To = 0;
  for (const RooflinePoint &Point : placeOnRoofline(Run))
    if (const StaticLoop &Code = Run.Loops[Point.Loop].Code;
        Point.Intensity && Code.Work.isSinglePrecision() == IsSingle) {
      Loops.Values.push_back({*Point.Intensity, Point.Flops / 1e9,
                              placeOf(Code), loopPageId(Code.Id)});
      From = std::min(From, *Point.Intensity / 2);
      To = std::max(To, *Point.Intensity * 2);
    }
  if (Loops.Values.empty())
    return;
  Chart Plot = drawRoofs(*Run.Machine, Run.Parallel.Width,
                         IsSingle ? "single" : "double", From, To);
  Plot.Series.insert(Plot.Series.begin(), std::move(Loops));
  Plot.Note = "Click a loop to open it. Bytes are those that its instructions "
              "load and store.";
  Into.add(std::move(Plot));
}

Page makeRooflinePage(const Experiment &Run) {
  Page Made = {"roofline", "Roofline"};
  Table Loops = rooflineTable(Run);
  if (Loops.Rows.empty())
    Made.add(Paragraph{
        Run.Machine
            ? "No hot loop has both floating-point work and counted trips."
            : "The roofline needs trip counts and this host's ceilings. "
              "'loopsmith analyze --roofline' measures both."});
  addChart(Run, /*IsSingle=*/false, Made);
  addChart(Run, /*IsSingle=*/true, Made);
  Made.add(std::move(Loops));
  Made.add(peakTable(Run.Machine.value_or(Ceilings())), Panel::Left);
  Made.add(bandwidthTable(Run.Machine.value_or(Ceilings())), Panel::Right);
  return Made;
}

} // namespace loopsmith

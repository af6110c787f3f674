// The hot loops under the ceilings of their host.

#include "analysis/experiment/Roofline.h"
#include "report/Format.h"
#include "report/MachineReport.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/Pages.h"

namespace loopsmith {

namespace {

/// The chart and the table both show these.
struct NamedPoint : RooflinePoint {
  Cell Name;
};

} // namespace

/// Copies of one source loop are told apart by a number.
static std::vector<NamedPoint> namePoints(const Experiment &Run) {
  std::vector<NamedPoint> Points;
  std::map<std::string, unsigned> Uses;
  for (const RooflinePoint &Point : placeOnRoofline(Run)) {
    Cell Name = loopCell(Run.Loops[Point.Loop].Code);
    if (unsigned Count = ++Uses[Name.Text]; Count > 1)
      Name.Text += " #" + std::to_string(Count);
    Points.push_back({Point, std::move(Name)});
  }
  return Points;
}

Table rooflineTable(const Experiment &Run) {
  Table Loops = {"Loops under their roofs",
                 std::string(RooflineNote) +
                     " 'Roof rate' is the GFLOP/s that it allows. 'Below best' "
                     "compares with the widest vectors and all data in the L1 "
                     "cache. Rates are those of one thread. A loop that "
                     "touches no memory has no FLOP/byte, and is not drawn.",
                 {"loop", ">own", ">FLOP/byte", ">GFLOP/s", "roof",
                  ">roof rate", ">below by", ">below best", "precision",
                  "function"},
                 {}};
  for (const NamedPoint &Point : namePoints(Run)) {
    const MeasuredLoop &Loop = Run.Loops[Point.Loop];
    Loops.Rows.push_back({Point.Name, Cell::share(Loop.Coverage, Loop.Samples),
                          Cell::count(Point.Intensity), Cell::giga(Point.Flops),
                          describeRoof(Point), Cell::giga(Point.RoofFlops),
                          Cell::ratio(Point.RoofFlops / Point.Flops),
                          Cell::ratio(Point.TopFlops / Point.Flops),
                          Point.IsSingle ? "single" : "double",
                          Cell::function(Loop.Code.Function)});
  }
  return named("roofline", std::move(Loops));
}

static void addChart(const Experiment &Run, bool IsSingle, Page &Into) {
  constexpr double Giga = 1e9, Margin = 3;
  ChartSeries Loops = {"loops", {}, ChartSeries::Points},
              ToRoofs = {"to the roof", {}, ChartSeries::Links};
  double From = 1, To = 0;
  for (const NamedPoint &Point : namePoints(Run)) {
    if (!Point.Intensity || Point.IsSingle != IsSingle)
      continue;
    double X = *Point.Intensity, Y = Point.Flops / Giga;
    Loops.Values.push_back({X, Y, Point.Name.Text, Point.Name.Link});
    ToRoofs.Values.push_back({X, Y});
    ToRoofs.Values.push_back({X, Point.RoofFlops / Giga});
    From = std::min(From, X / Margin);
    To = std::max(To, X * Margin);
  }
  if (Loops.Values.empty())
    return;
  Chart Plot = drawRoofs(*Run.Machine, Run.Parallel.Width,
                         IsSingle ? "single" : "double", From, To);
  Plot.Series.insert(Plot.Series.begin(), std::move(Loops));
  Plot.Series.push_back(std::move(ToRoofs));
  Plot.Note += " Each dot is a loop, and a dotted line leads up to its roof in "
               "the table. It passes the lines of narrower vectors, and of "
               "slower memory that the variants have ruled out. Click a loop's "
               "name to open its page.";
  Into.add(std::move(Plot));
}

Page makeRooflinePage(const Experiment &Run) {
  Page Made = {"roofline", "Roofline"};
  Table Loops = rooflineTable(Run);
  if (Loops.Rows.empty())
    Made.add(Paragraph{Run.Machine
                           ? "No hot loop both does floating-point work and "
                             "had its iterations counted."
                           : "The roofline needs the loops' iteration counts "
                             "and this machine's peak rates. "
                             "'loopsmith analyze --roofline' measures both."});
  addChart(Run, /*IsSingle=*/false, Made);
  addChart(Run, /*IsSingle=*/true, Made);
  Made.add(std::move(Loops));
  Made.add(peakTable(Run.Machine.value_or(Ceilings())), Panel::Left);
  Made.add(bandwidthTable(Run.Machine.value_or(Ceilings())), Panel::Right);
  return Made;
}

} // namespace loopsmith

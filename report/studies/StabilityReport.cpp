// How much the time varies from run to run, and where.

#include "report/Format.h"
#include "report/studies/StudyReports.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

using llvm::formatv;

static std::string describeKind(const StabilityStudy &Study) {
  const Variation &Shape = Study.Shape;
  std::string From = formatSeconds(Shape.From), To = formatSeconds(Shape.To);
  if (Shape.Kind == "outliers")
    return formatv("Outliers: most runs take {0}, but {1} took about {2}.",
                   From, Shape.Members.size(), To);
  if (Shape.Kind == "two-modes")
    return formatv("Two groups: {0} runs take about {1}, and {2} about {3}.",
                   Study.Seconds.size() - Shape.Members.size(), From,
                   Shape.Members.size(), To);
  if (Shape.Kind == "drift")
    return formatv("Drift: the time moves from {0} to {1} over the series.",
                   From, To);
  return Shape.Kind == "steady" ? "Steady: the runs take about the same time."
         : Shape.Kind == "scatter"
             ? "Scatter: the time varies with no pattern."
             : "There are too few runs to tell the kind of variation.";
}

static ItemList listCauses(const StabilityStudy &Study) {
  ItemList Causes = {"What causes the variation", {}, /*IsRanked=*/true};
  for (const VaryingPart &Part :
       ArrayRef(Study.Functions).take_front(Study.Causes))
    Causes.Items.push_back(
        {Cell::function(Part.Function),
         formatv("takes from {0} to {1}, which explains {2} of the variance.",
                 formatSeconds(Part.Spread.Min), formatSeconds(Part.Spread.Max),
                 formatPercent(std::min(Part.VarianceShare, 1.0), 0))});
  if (Study.VariesInStep)
    Causes.Items.push_back(
        {"the machine",
         "all functions speed up and slow down together, as they do when the "
         "CPU's clock rate or the other load on it changes."});
  return Causes;
}

static Table partTable(ArrayRef<VaryingPart> Parts, bool AreLoops) {
  Table Made = {AreLoops ? "Loops" : "Functions",
                std::string("The times are those of the slowest thread in each "
                            "run. 'Variance' is the share of the total time's "
                            "variation that this row explains. ") +
                    SampleMarks,
                {AreLoops ? "loop" : "function", ">variance", ">min", ">mean",
                 ">median", ">max", AreLoops ? "function" : "category"},
                {}};
  for (const VaryingPart &Part : Parts)
    Made.Rows.push_back(
        {AreLoops ? Cell::position(Part.File, Part.Line) : Cell(Part.Function),
         Cell::share(Part.VarianceShare), Cell::seconds(Part.Spread.Min),
         Cell::seconds(Part.Spread.Mean, Part.Samples),
         Cell::seconds(Part.Spread.Median), Cell::seconds(Part.Spread.Max),
         AreLoops ? Part.Function : Part.Category});
  return named(AreLoops ? "loops" : "functions", std::move(Made));
}

static Chart runChart(const StabilityStudy &Study) {
  constexpr size_t ShownFunctions = 3;
  Chart Times = {"Time by run", Chart::Plot, "run", "seconds"};
  auto Add = [&](const std::string &Name, ArrayRef<double> Seconds) {
    Times.Series.push_back({Name});
    for (const auto &[Index, Value] : llvm::enumerate(Seconds))
      Times.Series.back().Values.push_back({Index + 1.0, Value});
  };
  Add("total", Study.Seconds);
  for (const VaryingPart &Part :
       ArrayRef(Study.Functions).take_front(ShownFunctions))
    Add(Part.Function, Part.Seconds);
  return Times;
}

Document makeDocument(const StabilityStudy &Study) {
  constexpr size_t ShownRows = 6, ShownColumns = 6;
  const Distribution &Spread = Study.Spread;
  Table Deciles = {
      "Deciles of the total time",
      "Each row gives the time within which that share of the runs finished.",
      {">share of the runs", ">time"},
      {}};
  for (const auto &[Index, Seconds] : llvm::enumerate(Spread.Deciles))
    Deciles.Rows.push_back({Cell::share(Index / 10.0), Cell::seconds(Seconds)});
  Chart Histogram = {
      "Distribution", Chart::Columns, "total time, from", "runs", {{"runs"}}};
  for (const HistogramBin &Bin : Study.Histogram)
    Histogram.Series[0].Values.push_back(
        {0, double(Bin.Count), formatSeconds(Bin.From)});
  Table Runs = {"Runs", "", {">run", ">time"}, {}};
  for (const auto &[Index, Seconds] : llvm::enumerate(Study.Seconds))
    Runs.Rows.push_back({Cell::id(Index + 1), Cell::seconds(Seconds)});
  Table Functions = partTable(Study.Functions, false),
        Loops = partTable(Study.Loops, true);

  Page Summary = {"summary", "Summary"};
  Summary.add(Tiles{
      {"Median", Cell::seconds(Spread.Median),
       formatCount(Study.Seconds.size(), "run")},
      {"Range", formatSeconds(Spread.Min) + " to " + formatSeconds(Spread.Max)},
      {"Standard deviation", Cell::share(Spread.Deviation / Spread.Mean),
       "of the mean, " + formatSeconds(Spread.Mean)},
      {"Median above the fastest",
       Cell::share((Spread.Median - Spread.Min) / Spread.Min),
       "0% is perfectly stable"}});
  Summary.addWarnings(Study.Warnings);
  Summary.add(Paragraph{describeKind(Study)});
  Summary.add(listCauses(Study));
  Summary.add(runChart(Study), Panel::Left);
  Table Top = Functions.excerpt(ShownRows, ShownColumns);
  Top.Note = Functions.Note;
  Summary.add(std::move(Top), Panel::Left);
  Summary.add(Loops.excerpt(ShownRows, ShownColumns), Panel::Left);
  Summary.add(std::move(Histogram), Panel::Right);
  Summary.add(named("deciles", std::move(Deciles)), Panel::Right);
  Document Report = startDocument(Study.Done, "Stability");
  Report.MainTable = "functions";
  Report.Pages = {std::move(Summary),
                  {"functions", "Functions", {{std::move(Functions)}}},
                  {"loops", "Loops", {{std::move(Loops)}}},
                  {"runs", "Runs", {{named("runs", std::move(Runs))}}}};
  return Report;
}

} // namespace loopsmith

// How the time follows workers and data, and what stops scaling.

#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"
#include "report/studies/StudyReports.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

using llvm::formatv;

static std::string describeWorkers(const RunSetting &Setting) {
  if (Setting.Ranks && Setting.Threads)
    return formatCount(Setting.Ranks, "rank") + " x " +
           formatCount(Setting.Threads, "thread");
  return Setting.Ranks     ? formatCount(Setting.Ranks, "rank")
         : Setting.Threads ? formatCount(Setting.Threads, "thread")
                           : "unchanged";
}

namespace {

class SweepView {
public:
  /// \p Number tells the sweeps of a study apart; it is 0 for the only one.
  SweepView(const Sweep &Own, bool IsWeak, size_t Number)
      : Own(Own), IsWeak(IsWeak),
        Suffix(Number > 1 ? "-" + std::to_string(Number) : ""),
        Scope(Number ? ", for " + Own.Points[0].Data : "") {}

  void addTo(Page &Summary, Page &Functions, Page &Loops) const {
    Summary.add(pointTable());
    Summary.add(Paragraph{describeFit()});
    Summary.add(Paragraph{describeLosses()});
    Summary.add(listWaits());
    Summary.add(listSerialLoops());
    Summary.add(listLosses(Own.Functions, "Functions"), Panel::Left);
    Summary.add(listLosses(Own.Loops, "Loops"), Panel::Right);
    Summary.add(speedupChart(), Panel::Left);
    Summary.add(timeChart(), Panel::Right);
    Functions.add(partTable(Own.Functions, /*AreLoops=*/false));
    Loops.add(partTable(Own.Loops, /*AreLoops=*/true));
  }

private:
  std::string label(const ScalingPoint &Point) const {
    return Own.IsOverData ? Point.Data : describeWorkers(Point);
  }

  static Cell nameOf(const ScalingPart &Part) {
    return Part.File.empty() ? Cell(Part.Function)
                             : Cell::position(Part.File, Part.Line);
  }

  Table pointTable() const {
    Table Points = {(Own.IsOverData ? "Data sets"
                     : IsWeak       ? "Weak scaling"
                                    : "Strong scaling") +
                        Scope,
                    "Each time is the median of the runs, measured under the "
                    "profiler. 'Low' and 'high' are the ends of the speedup's "
                    "95% confidence interval.",
                    {"workers"},
                    {}};
    bool HasData = !Own.Points[0].Data.empty();
    if (HasData)
      Points.Headings.emplace_back("data");
    llvm::append_values(Points.Headings, ">runs", ">time", ">speedup", ">low",
                        ">high");
    if (!Own.IsOverData) {
      llvm::append_values(Points.Headings, ">efficiency", ">gap");
      Points.Note += " Workers are threads times ranks. 'Efficiency' is the "
                     "speedup as a share of the perfect one, and 'gap' is how "
                     "much faster perfect scaling would be.";
      Points.Note += IsWeak ? " In weak scaling the work grows with the "
                              "workers, so the time should stay the same."
                            : " In strong scaling the work stays the same, so "
                              "the time should fall.";
    }
    for (const ScalingPoint &Each : Own.Points) {
      auto Bound = [&](double Value) {
        return Each.Gain.Pairs ? Cell::ratio(Value) : UnknownFigure;
      };
      std::vector<Cell> &Row = Points.Rows.emplace_back(
          1, describeWorkers(Each) + (Each.IsCrowded ? " (too few CPUs)" : ""));
      if (HasData)
        Row.emplace_back(Each.Data);
      llvm::append_values(Row, Cell::count(Each.AllSeconds.size()),
                          Cell::seconds(Each.Seconds),
                          Cell::ratio(Each.Gain.Ratio), Bound(Each.Gain.Low),
                          Bound(Each.Gain.High));
      if (!Own.IsOverData)
        llvm::append_values(Row, Cell::share(Each.Efficiency),
                            Cell::ratio(Each.Gap));
    }
    return named("points" + Suffix, std::move(Points));
  }

  std::string describeFit() const {
    if (Own.Exponent)
      return formatv("The time grows with the size to the power of {0:f2}.",
                     *Own.Exponent);
    if (!Own.SerialFraction)
      return Own.IsOverData
                 ? ""
                 : "To tell how much of the program is serial, run it with two "
                   "numbers of workers that do not exceed the CPUs.";
    std::string Text = formatv(
        "The times fit a program of which {0} runs serially ({1}'s law).",
        formatPercent(Own.SerialFraction), IsWeak ? "Gustafson" : "Amdahl");
    if (Own.Limit)
      Text += " No number of workers gives more than " +
              formatSpeedup(Own.Limit) + " over one.";
    if (llvm::count_if(Own.Points,
                       [](auto &Each) { return !Each.IsCrowded; }) == 2)
      Text +=
          " This rests on only two settings, and any two would fit the law.";
    return Text;
  }

  bool isNotable(double Seconds) const {
    constexpr double NotableShare = 0.03;
    return Seconds >= NotableShare * Own.Points[Own.Judged].Seconds;
  }

  std::string describeLosses() const {
    static const std::map<StringRef, StringRef> Places = {
        {"user", "in the program's own code"},
        {"idle", "before it starts or after it ends"},
        {"openmp", "waiting in the OpenMP runtime"},
        {"mpi", "in MPI"},
        {"pthread", "waiting for other threads"},
        {"system", "in the system"},
        {"io", "in input and output"},
        {"math", "in math libraries"},
        {"memory", "allocating memory"}};
    std::vector<std::string> Parts;
    for (const auto &[Name, Seconds] : rankCategories(Own.LostSeconds))
      if (auto Place = Places.find(Name); isNotable(Seconds))
        Parts.push_back(formatSeconds(Seconds) + " " +
                        (Place == Places.end() ? "in " + Name + " functions"
                                               : Place->second.str()));
    if (Parts.empty())
      return "";
    return formatv("With {0}, a thread loses on average {1}, compared with "
                   "perfect scaling.",
                   label(Own.Points[Own.Judged]), joinWithAnd(Parts));
  }

  ItemList listWaits() const {
    ItemList List = {"Where threads wait in the OpenMP runtime" + Scope,
                     {},
                     /*IsRanked=*/true};
    for (const OpenMpWait &Each : Own.Waits)
      if (isNotable(Each.Seconds))
        List.Items.push_back(
            {Each.Function.empty() ? Cell("serial code")
             : Each.File.empty()   ? Cell(Each.Function)
                                   : Cell::position(Each.File, Each.Line),
             Each.Function.empty()
                 ? formatSeconds(Each.Seconds) +
                       ", while only the first thread works."
                 : formatSeconds(Each.Seconds) + ", in this region of " +
                       Each.Function + "."});
    return List;
  }

  ItemList listSerialLoops() const {
    ItemList List = {"Serial loops that limit the program" + Scope,
                     {},
                     /*IsRanked=*/true};
    for (const SerialLoop &Each : Own.Serial)
      List.Items.push_back({Cell::position(Each.File, Each.Line),
                            formatv("in {0}, takes {1} on one thread.",
                                    Each.Function, formatSeconds(Each.Seconds)),
                            !Each.Directive.empty()
                                ? "It can get threads, with the directive '" +
                                      Each.Directive + "' or with:"
                            : !Each.Obstacle.empty()
                                ? "It cannot get threads: " + Each.Obstacle
                                : "",
                            {},
                            Each.Command});
    return List;
  }

  ItemList listLosses(ArrayRef<ScalingPart> Parts,
                      const std::string &What) const {
    constexpr size_t Shown = 4;
    const ScalingPoint &Judged = Own.Points[Own.Judged];
    ItemList List = {
        What +
            (Own.IsOverData ? " that outgrow the rest" : " that stop scaling") +
            Scope,
        {},
        /*IsRanked=*/true};
    for (const ScalingPart &Part : Parts)
      if (List.Items.size() < Shown && Part.StopsScaling)
        List.Items.push_back(
            {nameOf(Part),
             formatv("{0}takes {1} with {2} and {3} with {4}, a loss of {5}.",
                     Part.File.empty() ? "" : "in " + Part.Function + ", ",
                     formatSeconds(Part.Seconds[0]), label(Own.Points[0]),
                     formatSeconds(Part.Seconds[Own.Judged]), label(Judged),
                     formatSeconds(Part.LostSeconds))});
    return List;
  }

  Table partTable(ArrayRef<ScalingPart> Parts, bool AreLoops) const {
    Table Made = {(AreLoops ? "Loops" : "Functions") + Scope,
                  "Each time is that of the slowest thread. 'Loss' is the time "
                  "beyond perfect scaling with " +
                      label(Own.Points[Own.Judged]) +
                      ", and 'efficiency' is for that setting too. " +
                      (AreLoops ? ""
                                : "'In runtimes' is the time in its calls to "
                                  "MPI, OpenMP and pthreads. ") +
                      SampleMarks,
                  {AreLoops ? "loop" : "function", ">loss", ">efficiency"},
                  {}};
    for (const ScalingPoint &Point : Own.Points)
      Made.Headings.push_back(">" + label(Point));
    Made.Headings.emplace_back(AreLoops ? "function" : ">in runtimes");
    for (const ScalingPart &Part : Parts) {
      std::vector<Cell> Row = {nameOf(Part),
                               Cell::seconds(Part.LostSeconds, Part.Samples),
                               Cell::share(Part.Efficiency, Part.Samples)};
      for (double Seconds : Part.Seconds)
        Row.push_back(Cell::seconds(Seconds));
      Row.push_back(AreLoops ? Cell(Part.Function)
                             : Cell::seconds(Part.RuntimeSeconds));
      Made.Rows.push_back(std::move(Row));
    }
    return named((AreLoops ? "loops" : "functions") + Suffix, std::move(Made));
  }

  Chart speedupChart() const {
    Chart Made = {"Speedup" + Scope, Chart::Plot, "workers", "speedup"};
    if (Own.IsOverData)
      return Made;
    Made.Series = {{"measured"}, {"perfect", {}, ChartSeries::Guide}};
    if (Own.SerialFraction)
      Made.Series.push_back({"fitted", {}, ChartSeries::Guide});
    double First = Own.Points[0].workers();
    for (const ScalingPoint &Point : Own.Points) {
      double Workers = Point.workers();
      Made.Series[0].Values.push_back(
          {Workers, Point.Gain.Ratio, label(Point)});
      Made.Series[1].Values.push_back({Workers, Workers / First});
      if (Own.SerialFraction)
        Made.Series[2].Values.push_back(
            {Workers,
             fittedSpeedup(*Own.SerialFraction, IsWeak, First, Workers)});
    }
    return Made;
  }

  Chart timeChart() const {
    Chart Made = {"Time of an average thread" + Scope, Chart::Bars, "",
                  "seconds"};
    std::map<std::string, double> All;
    for (const ScalingPoint &Point : Own.Points)
      for (const auto &[Name, Share] : Point.Categories)
        All[Name] += Share;
    for (const auto &[Name, Sum] : rankCategories(All)) {
      Made.Series.push_back({Name});
      for (const ScalingPoint &Point : Own.Points)
        Made.Series.back().Values.push_back(
            {0,
             Point.Categories.count(Name)
                 ? Point.Categories.at(Name) * Point.Seconds
                 : 0,
             label(Point)});
    }
    return Made;
  }

  const Sweep &Own;
  bool IsWeak;
  std::string Suffix, Scope;
};

} // namespace

Document makeDocument(const ScalingStudy &Study) {
  Document Report = startDocument(Study.Done, "Scaling");
  Report.MainTable = "points";
  Report.Pages = {
      {"summary", "Summary"}, {"functions", "Functions"}, {"loops", "Loops"}};
  Report.Pages[0].addWarnings(Study.Warnings);
  for (const auto &[Index, Own] : llvm::enumerate(Study.Sweeps))
    SweepView(Own, Study.isWeak(), Study.Sweeps.size() > 1 ? Index + 1 : 0)
        .addTo(Report.Pages[0], Report.Pages[1], Report.Pages[2]);
  return Report;
}

} // namespace loopsmith

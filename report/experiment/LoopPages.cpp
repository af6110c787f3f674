// The table of a run's loops, and the page of each.

#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/LoopCode.h"
#include "report/experiment/Pages.h"
#include "report/experiment/TraceReport.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

static Cell timeCell(const Experiment &Run, double Coverage, uint64_t Samples) {
  return Run.wasSampled() ? Cell::share(Coverage, Samples) : UnknownFigure;
}

static Cell cyclesCell(const StaticLoop &Code) {
  return Code.Time ? Cell::count(Code.Time->Cycles) : UnknownFigure;
}

static Cell tripsCell(const MeasuredLoop &Loop) {
  Cell Made(describeMeanTrips(Loop));
  if (!Made.isUnknown())
    Made.Value = (Loop.SourceTrips ? Loop.SourceTrips : Loop.Trips)->mean();
  return Made;
}

Table loopTable(const RunIndex &Index, ArrayRef<unsigned> Ids) {
  const Experiment &Run = Index.Run;
  Table Loops = {"Loops",
                 "Time is measured, without called functions (~ under 300 "
                 "samples, ? under 100). Trips are counted "
                 "(* in machine iterations). Cycles, of one machine iteration, "
                 "and the whole program's gain from the loop's best remedy "
                 "are modelled for " +
                     (Run.Cpu.empty() ? "this CPU" : Run.Cpu) +
                     " with all data in L1.",
                 {"loop", "function", ">time", ">with inner", ">gain", ">trips",
                  ">vectorized", ">vector use", ">cycles", ">penalty",
                  ">samples", "worst issue"},
                 {}};
  for (unsigned Id : Ids) {
    const MeasuredLoop &Loop = Run.Loops[Id];
    const StaticLoop &Code = Loop.Code;
    unsigned Penalty = 0;
    for (const LoopIssue &Issue : Code.Issues)
      Penalty += Issue.Penalty;
    auto Worst = llvm::max_element(
        Code.Issues, [](auto &A, auto &B) { return A.Penalty < B.Penalty; });
    Cell Function = Index.functionCell(Code.Module, Code.Function);
    if (Code.InlineChain.size() > 1 && !Code.InlineChain[0].Function.empty()) {
      Function.Text = briefFunctionName(Code.InlineChain[0].Function);
      Function.Full =
          Code.InlineChain[0].Function + ", inlined in " + Code.Function;
    }
    Loops.Rows.push_back(
        {loopCell(Code), std::move(Function),
         timeCell(Run, Loop.Coverage, Loop.Samples),
         timeCell(Run, Loop.InclusiveCoverage, Loop.InclusiveSamples),
         Cell::ratio(Loop.Gain), tripsCell(Loop),
         Cell::share(Code.Work.VectorizationRatio),
         Cell::share(Code.Work.VectorLengthUse), cyclesCell(Code),
         Cell::count(Penalty), Cell::count(Loop.Samples),
         Code.Issues.empty() ? "" : Worst->Rule});
  }
  return Loops;
}

static std::string describeTrips(const std::optional<TripCounts> &Trips) {
  if (!Trips || !Trips->Instances)
    return "";
  if (Trips->Min == Trips->Max)
    return llvm::formatv("always {0:N}", Trips->Min);
  return llvm::formatv("mean {0}, from {1:N} to {2:N}",
                       formatNumber(Trips->mean()), Trips->Min, Trips->Max);
}

static void addTrace(const Experiment &Run, const MeasuredLoop &Loop,
                     Page &Into) {
  Table Facts = {"Instances", "", {}, {}};
  if (Loop.Trips)
    Facts.addFact("count", Cell::count(Loop.Trips->Instances));
  Facts.addFact("machine trips", describeTrips(Loop.Trips));
  Facts.addFact("source trips", describeTrips(Loop.SourceTrips));
  Facts.addFact("time per machine trip",
                Cell::seconds(Run.secondsPerIteration(Loop)));
  Facts.addFact("trips are unknown, as", Loop.TripsUnknownBecause);
  Into.add(std::move(Facts), Panel::Left);
  if (!Loop.Trace)
    return;
  Chart Trips = {"Instances by machine trips",
                 Chart::Columns,
                 "trips",
                 "instances",
                 {{"instances"}}};
  for (const TripBin &Bin : Loop.Trace->Histogram)
    Trips.Series[0].Values.push_back({0, double(Bin.Instances),
                                      Bin.Min == Bin.Max
                                          ? formatNumber(Bin.Min)
                                          : describeBucket(Bin.Min, Bin.Max)});
  Chart Buckets = {"Instances by cycles per iteration",
                   Chart::Columns,
                   "cycles",
                   "%",
                   {{"of the instances"}, {"of the time"}}};
  for (const CycleBucket &Bucket : Loop.Trace->Buckets) {
    std::string Range = describeBucket(Bucket.From, Bucket.To);
    Buckets.Series[0].Values.push_back({0, 100 * Bucket.InstanceShare, Range});
    Buckets.Series[1].Values.push_back({0, 100 * Bucket.TimeShare, Range});
  }
  Table Callers = {
      "Call sites", "", {"called at", ">time", ">mean trips", ">cycles"}, {}};
  for (const CallerGroup &Each : Loop.Trace->Callers)
    Callers.Rows.push_back(
        {Each.Place.Function.empty() ? "elsewhere" : describePlace(Each.Place),
         Cell::share(Each.TimeShare), Cell::count(Each.MeanTrips),
         Cell::count(Each.Cycles)});
  Table Paths = {"Paths taken", "", {">share", "blocks"}, {}};
  for (const PathShare &Each : Loop.Trace->Paths)
    if (Loop.Trace->Paths.size() > 1)
      Paths.Rows.push_back(
          {Cell::share(Each.Share), describeBlocks(Each.Blocks)});
  Into.add(std::move(Callers), Panel::Right);
  Into.add(std::move(Trips), Panel::Left);
  Into.add(std::move(Buckets), Panel::Right);
  Into.add(std::move(Paths));
}

static void addVariants(const MeasuredLoop &Loop, Page &Into) {
  Into.add(variantTable(Loop));
  for (const auto &[Title, Own] : listVariants(Loop))
    if (Own->Cycles) {
      Listing Code =
          listText(Title + ": " + formatNumber(Own->Cycles) + " cycles",
                   llvm::join(Own->Assembly, "\n"));
      Code.IsFolded = true;
      Into.add(std::move(Code));
    }
}

static Table relativeTable(const RunIndex &Index, const StaticLoop &Code) {
  constexpr size_t MostOfAKind = 20;
  Table Relatives = {
      "Around this loop", "", {"relation", "code", ">time with inner"}, {}};
  Relatives.Rows.push_back({"function",
                            Index.functionCell(Code.Module, Code.Function),
                            UnknownFigure});
  auto Add = [&](const char *Relation, ArrayRef<unsigned> Ids) {
    for (unsigned Id : Ids.take_front(MostOfAKind))
      if (const MeasuredLoop &Other = Index.Run.Loops[Id]; Id != Code.Id)
        Relatives.Rows.push_back({Relation, loopCell(Other.Code),
                                  timeCell(Index.Run, Other.InclusiveCoverage,
                                           Other.InclusiveSamples)});
  };
  if (Code.Parent)
    Add("outer loop", *Code.Parent);
  Add("inner loop", Index.InnerLoops[Code.Id]);
  Add("same source loop", Index.Versions[Code.Group]);
  return Relatives;
}

Page makeLoopPage(const RunIndex &Index, unsigned Id) {
  const Experiment &Run = Index.Run;
  const MeasuredLoop &Loop = Run.Loops[Id];
  const StaticLoop &Code = Loop.Code;
  Page Made = {loopPageId(Id),
               loopCell(Code).Text + " in " + briefFunctionName(Code.Function)};
  std::string Origin = Code.Line ? Code.File : Code.Module;
  for (const SourceFrame &Call :
       llvm::drop_begin(Code.InlineChain, !Code.InlineChain.empty()))
    Origin += ", inlined at " + formatPosition(Call.File, Call.Line);
  Made.add(Paragraph{Origin, "muted"});
  Made.add(Tiles{
      {"Own time", timeCell(Run, Loop.Coverage, Loop.Samples),
       formatCount(Loop.Samples, "sample")},
      {"Gain of the program", Cell::ratio(Loop.Gain),
       "from the best remedy, modelled"},
      {"Vectorized", Cell::share(Code.Work.VectorizationRatio),
       formatPercent(Code.Work.VectorLengthUse, 0) + " of the vector length"},
      {"Cycles", cyclesCell(Code), "per machine iteration, modelled"},
      {"Mean trips", tripsCell(Loop),
       Loop.Trips ? "counted" : "counted with --depth trace"}});
  Made.add(Paragraph{describeVerdict(Loop)});
  Made.add(listIssues(Code));
  Listing Source = listSource(Code, Run.Sources, Loop.InstructionSamples);
  bool HasSource = !Source.Lines.empty();
  Made.add(std::move(Source), HasSource ? Panel::Left : Panel::Wide);
  Made.add(listAssembly(Code, Loop.InstructionSamples),
           HasSource ? Panel::Right : Panel::Wide);
  addTrace(Run, Loop, Made);
  addVariants(Loop, Made);
  addModel(Code, Run.wasSampled() ? std::optional(Loop.Coverage) : std::nullopt,
           Made);
  Made.add(relativeTable(Index, Code));
  return Made;
}

} // namespace loopsmith

// The table of a run's loops, and the page of each.

#include "analysis/experiment/Shares.h"
#include "report/Format.h"
#include "report/MachineWords.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/LoopCode.h"
#include "report/experiment/LoopVerdict.h"
#include "report/experiment/Pages.h"
#include "report/experiment/TraceReport.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;

namespace loopsmith {

static Cell timeCell(const Experiment &Run, double Coverage, uint64_t Samples) {
  return Run.wasSampled() ? Cell::share(Coverage, Samples) : UnknownFigure;
}

static Cell totalTimeCell(const Experiment &Run, const MeasuredLoop &Loop) {
  return timeCell(Run, Loop.totalCoverage(), totalSamples(Run, Loop));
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

static std::string explainLoopColumns(const Experiment &Run) {
  return formatv(
      "'Time' includes inner loops and called functions, and 'own' does not. "
      "{0} 'Gain' is a ceiling: the whole program's modelled speedup if the "
      "loop's largest cost were gone. "
      "'Iterations' is the mean each time the loop runs; with >=, the compiler "
      "may have merged several into one. 'Vectorized' is the share of the work "
      "that vector instructions do, and 'vector use' is how full the vector "
      "registers are. 'Cycles' is the time of one iteration of the machine "
      "code, by a model of the {1}CPU with all data in its L1 cache.",
      SampleMarks, Run.Cpu.empty() ? "" : Run.Cpu + " ");
}

Table loopTable(const RunIndex &Index, std::vector<unsigned> Ids) {
  const Experiment &Run = Index.Run;
  Table Loops = {"Loops",
                 explainLoopColumns(Run),
                 {"loop", "function", ">time", ">own", ">gain", ">iterations",
                  ">vectorized", ">vector use", ">cycles", ">issues",
                  ">samples", "worst issue"},
                 {}};
  llvm::stable_sort(Ids, [&](unsigned A, unsigned B) {
    return Run.Loops[A].totalCoverage() > Run.Loops[B].totalCoverage();
  });
  for (unsigned Id : Ids) {
    const MeasuredLoop &Loop = Run.Loops[Id];
    const StaticLoop &Code = Loop.Code;
    auto Worst = llvm::max_element(
        Code.Issues, [](auto &A, auto &B) { return A.Penalty < B.Penalty; });
    Loops.Rows.push_back(
        {loopCell(Code), Index.ownerCell(Code), totalTimeCell(Run, Loop),
         timeCell(Run, Loop.Coverage, Loop.Samples), Cell::ratio(Loop.Gain),
         tripsCell(Loop), Cell::share(Code.Work.VectorizationRatio),
         Cell::share(Code.Work.VectorLengthUse), cyclesCell(Code),
         Cell::count(Code.Issues.size()), Cell::count(Loop.Samples),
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
  Table Facts = {
      "Instances",
      "An instance is one run of the loop, from start to end. One iteration of "
      "the machine code may do several of the source's.",
      {},
      {}};
  if (Loop.Trips)
    Facts.addFact("instances", Cell::count(Loop.Trips->Instances));
  Facts.addFact("machine iterations in each", describeTrips(Loop.Trips));
  Facts.addFact("source iterations in each", describeTrips(Loop.SourceTrips));
  Facts.addFact("time of a machine iteration",
                Cell::seconds(Run.secondsPerIteration(Loop)));
  Facts.addFact("not counted, because", Loop.TripsUnknownBecause);
  Into.add(std::move(Facts), Panel::Left);
  if (!Loop.Trace)
    return;
  Chart Trips = {"Instances by machine iterations",
                 Chart::Columns,
                 "iterations",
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
      "Call sites",
      "",
      {"called at", ">time", ">mean iterations", ">cycles per iteration"},
      {}};
  for (const CallerGroup &Each : Loop.Trace->Callers)
    Callers.Rows.push_back(
        {Each.Place.Function.empty() ? "elsewhere" : describePlace(Each.Place),
         Cell::share(Each.TimeShare), Cell::count(Each.MeanTrips),
         Cell::count(Each.Cycles)});
  Table Paths = {"Paths taken",
                 "A path is one way through the branches of the body. The "
                 "addresses are those in the assembly above.",
                 {">share of the iterations", "goes through"},
                 {}};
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
  Table Relatives = {"Around this loop", "", {"relation", "code", ">time"}, {}};
  Cell Owner = Index.ownerCell(Code),
       Host = Index.functionCell(Code.Module, Code.Function);
  Relatives.Rows.push_back({"function", Owner, ""});
  if (Owner.Link != Host.Link)
    Relatives.Rows.push_back({"inlined into", Host, ""});
  auto Add = [&](const char *Relation, ArrayRef<unsigned> Ids) {
    for (unsigned Id : Ids.take_front(MostOfAKind))
      if (const MeasuredLoop &Other = Index.Run.Loops[Id]; Id != Code.Id)
        Relatives.Rows.push_back(
            {Relation, loopCell(Other.Code), totalTimeCell(Index.Run, Other)});
  };
  if (Code.Parent)
    Add("outer loop", *Code.Parent);
  Add("inner loop", Index.InnerLoops[Code.Id]);
  Add("same source loop", Index.Versions[Code.Group]);
  return Relatives;
}

/// An inlined callee with a small part of the loop's time, such as an accessor,
/// would only clutter the source.
static std::vector<CallNote> noteCalls(const RunIndex &Index,
                                       const MeasuredLoop &Loop,
                                       ArrayRef<LineCall> Calls) {
  constexpr double NotableInlined = 0.05;
  std::vector<CallNote> Notes;
  for (const auto &[At, IsInlined, Coverage] : Calls)
    if (!IsInlined || Coverage >= NotableInlined * Loop.totalCoverage())
      Notes.push_back({At, IsInlined, Coverage,
                       Index.functionCell(At.Module, At.Function, IsInlined)});
  return Notes;
}

static std::string describeOrigin(const StaticLoop &Code) {
  std::string Origin = Code.Line ? Code.File : Code.Module;
  for (const SourceFrame &Call :
       llvm::drop_begin(Code.InlineChain, !Code.InlineChain.empty()))
    Origin += ", inlined at " + formatPosition(Call.File, Call.Line);
  if (std::string Role = explainRole(Code.Role); !Role.empty())
    Origin += ". This loop " + Role + ".";
  return Origin;
}

static Tiles listFigures(const Experiment &Run, const MeasuredLoop &Loop) {
  const Workload &Work = Loop.Code.Work;
  return {{"Time", totalTimeCell(Run, Loop),
           Run.wasSampled() ? "of the run; " + formatPercent(Loop.Coverage) +
                                  " in its own instructions"
                            : ""},
          {"Ceiling for the program", Cell::ratio(Loop.Gain),
           "if its largest cost were gone, by the model"},
          {"Vectorized", Cell::share(Work.VectorizationRatio),
           Work.VectorLengthUse
               ? "of the work; the vector registers are " +
                     formatPercent(Work.VectorLengthUse, 0) + " full"
               : ""},
          {"Cycles", cyclesCell(Loop.Code),
           "for one iteration of the machine code, by the model"},
          {"Iterations", tripsCell(Loop),
           !Loop.Trips ? "counted with --depth trace"
           : Loop.SourceTrips
               ? "each time the loop runs, on average"
               : "on average; the compiler may have merged several"}};
}

Page makeLoopPage(const RunIndex &Index, unsigned Id) {
  const Experiment &Run = Index.Run;
  const MeasuredLoop &Loop = Run.Loops[Id];
  const StaticLoop &Code = Loop.Code;
  std::vector<LineCall> Calls = Index.Functions.callsFrom(Code);
  LoopDiagnosis Diagnosis = diagnoseLoop(Run, Loop, Calls);
  Page Made = {loopPageId(Id),
               loopCell(Code).Text + " in " + Index.ownerCell(Code).Text};
  addVerdict(Loop, Diagnosis, Made);
  Made.add(Paragraph{describeOrigin(Code), "muted"});
  Made.add(listFigures(Run, Loop));
  Made.add(listMethods(Loop, Diagnosis));
  std::vector<CallNote> Notes = noteCalls(Index, Loop, Calls);
  Listing Source =
      listSource(Code, Run.Sources, Loop.InstructionSamples, Notes);
  bool HasSource = !Source.Lines.empty();
  Made.add(std::move(Source), HasSource ? Panel::Left : Panel::Wide);
  Made.add(listAssembly(Code, Loop.InstructionSamples, Notes),
           HasSource ? Panel::Right : Panel::Wide);
  Made.add(listIssues(Code));
  addTrace(Run, Loop, Made);
  addVariants(Loop, Made);
  addModel(Code, Run.wasSampled() ? std::optional(Loop.Coverage) : std::nullopt,
           Made);
  Made.add(relativeTable(Index, Code));
  return Made;
}

} // namespace loopsmith

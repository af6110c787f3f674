#include "report/LoopView.h"

#include "analysis/WholeProgram.h"
#include "report/ExperimentWords.h"
#include "report/Format.h"
#include "report/TraceReport.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <nlohmann/json.hpp>
#include <set>

using Json = nlohmann::ordered_json;
using llvm::formatv;

namespace loopsmith {

static uint64_t samplesAt(const MeasuredLoop &Loop, uint64_t Address) {
  auto It = Loop.InstructionSamples.find(Address);
  return It == Loop.InstructionSamples.end() ? 0 : It->second;
}

/// A line of source or assembly, with its part of the loop's samples.
static Json listingRow(const MeasuredLoop &Loop, uint64_t Samples,
                       StringRef File, unsigned Line, StringRef Text) {
  double Part = Samples ? double(Samples) / Loop.Samples : 0;
  return {{"key", Line ? formatPosition(File, Line) : ""},
          {"part", Samples ? formatPercent(Part) : ""},
          {"heat", formatPercent(Part, 0)},
          {"text", Text}};
}

static Json viewAssembly(const MeasuredLoop &Loop) {
  std::map<uint64_t, std::vector<StringRef>> Rules;
  for (const LoopIssue &Issue : Loop.Code.Issues)
    for (uint64_t Address : Issue.Instructions)
      Rules[Address].push_back(Issue.Rule);
  Json Rows = Json::array();
  for (const AssemblyLine &Line : Loop.Code.Assembly) {
    Json Row = listingRow(Loop, samplesAt(Loop, Line.Address), Line.File,
                          Line.Line, Line.Text);
    Row["address"] = llvm::utohexstr(Line.Address, /*LowerCase=*/true);
    Row["rules"] = llvm::join(Rules[Line.Address], ", ");
    Rows.push_back(std::move(Row));
  }
  return Rows;
}

/// The loop's own lines, then the lines that were inlined or moved into it.
static void viewSource(const Experiment &Run, const MeasuredLoop &Loop,
                       Json &View) {
  const StaticLoop &Code = Loop.Code;
  using Position = std::pair<std::string, unsigned>;
  std::map<Position, uint64_t> Samples;
  for (const AssemblyLine &Line : Code.Assembly)
    Samples[{Line.File, Line.Line}] += samplesAt(Loop, Line.Address);

  Json Rows = Json::array();
  Position Previous;
  bool Stale = false;
  auto Add = [&](const Position &At) {
    auto File = Run.Sources.find(At.first);
    if (File == Run.Sources.end() || !File->second.Lines.count(At.second))
      return;
    Stale |= File->second.NewerThanBinary;
    Json Row = listingRow(Loop, Samples.count(At) ? Samples[At] : 0, At.first,
                          At.second, File->second.Lines.at(At.second));
    Row["number"] = At.second;
    Row["heading"] =
        At.first != Previous.first ? llvm::sys::path::filename(At.first) : "";
    Previous = At;
    Rows.push_back(std::move(Row));
  };
  unsigned First = std::max(Code.Line, 2U) - 1;
  unsigned Last = std::max(Code.Line, Code.EndLine) + 1;
  if (auto File = Run.Sources.find(Code.File); File != Run.Sources.end())
    for (const auto &[Line, Text] : File->second.Lines)
      if (First <= Line && Line <= Last)
        Add({Code.File, Line});
  Previous = {};
  for (const auto &[At, Count] : Samples)
    if (At.first != Code.File || At.second < First || At.second > Last)
      Add(At);
  View["source"] = std::move(Rows);
  View["stale"] = Stale;
  View["no_source"] = Code.Line ? "The source file could not be read."
                                : "Compile with -g to see the source.";
}

namespace {

/// A titled list of labels and values, which is left out if it stays empty.
class FactTable {
public:
  FactTable(Json &Tables, std::string Title)
      : Tables(Tables), Title(std::move(Title)) {}

  void add(StringRef Label, const std::string &Value) {
    if (Value.empty() || Value == UnknownFigure)
      return;
    if (!std::exchange(Started, true))
      Tables.push_back({{"title", Title}, {"rows", Json::array()}});
    Tables.back()["rows"].push_back({{"label", Label}, {"value", Value}});
  }

private:
  Json &Tables;
  std::string Title;
  bool Started = false;
};

} // namespace

static std::string describeTrips(const std::optional<TripCounts> &Trips) {
  if (!Trips || !Trips->Instances)
    return "";
  if (Trips->Min == Trips->Max)
    return formatv("always {0:N}", Trips->Min);
  return formatv("mean {0}, from {1:N} to {2:N}", formatNumber(Trips->mean()),
                 Trips->Min, Trips->Max);
}

static void addMeasurements(const Experiment &Run, const MeasuredLoop &Loop,
                            Json &Tables) {
  FactTable Table(Tables, "Measured");
  Table.add("Own time", formatv("{0} ({1}, {2})", formatPercent(Loop.Coverage),
                                formatCount(Loop.Samples, "sample"),
                                sampleQuality(Loop.Samples)));
  if (!Loop.isInnermost())
    Table.add("With inner loops", formatPercent(Loop.InclusiveCoverage));
  if (Loop.Trips)
    Table.add("Instances", formatNumber(Loop.Trips->Instances));
  Table.add("Machine trips", describeTrips(Loop.Trips));
  Table.add("Source trips", describeTrips(Loop.SourceTrips));
  Table.add("Time per machine trip",
            formatSeconds(Run.secondsPerIteration(Loop)));
  Table.add("Trips are unknown, as", Loop.TripsUnknownBecause);
}

static void addTrace(const LoopTrace &Trace, Json &Tables) {
  FactTable Histogram(Tables, "Instances by machine trips");
  for (const TripBin &Bin : Trace.Histogram)
    Histogram.add(Bin.Min == Bin.Max ? formatNumber(Bin.Min)
                                     : describeBucket(Bin.Min, Bin.Max),
                  formatNumber(Bin.Instances));
  FactTable Callers(Tables, "Call sites");
  for (const CallerGroup &Caller : Trace.Callers)
    Callers.add(Caller.Place.Function.empty() ? "elsewhere"
                                              : describePlace(Caller.Place),
                formatv("{0} of the time; {1} trips of {2} cycles",
                        formatPercent(Caller.TimeShare, 0),
                        formatNumber(Caller.MeanTrips),
                        formatNumber(Caller.Cycles)));
  FactTable Paths(Tables, "Paths taken, by their blocks");
  for (const PathShare &Path : Trace.Paths) {
    std::vector<std::string> Blocks;
    Blocks.reserve(Path.Blocks.size());
    for (uint64_t Address : Path.Blocks)
      Blocks.push_back(llvm::utohexstr(Address, /*LowerCase=*/true));
    if (Trace.Paths.size() > 1)
      Paths.add(formatPercent(Path.Share), llvm::join(Blocks, " "));
  }
}

static void addVariants(const MeasuredLoop &Loop, Json &View) {
  View["verdict"] = describeVerdict(Loop);
  View["variants"] = Json::array();
  for (const auto &[Title, Own] : listVariants(Loop))
    if (Own->Cycles)
      View["variants"].push_back({{"title", Title},
                                  {"cycles", formatNumber(Own->Cycles)},
                                  {"code", llvm::join(Own->Assembly, "\n")}});
}

static void addWorkload(const StaticLoop &Code, Json &Tables) {
  const Workload &Work = Code.Work;
  FactTable Table(Tables, "In one machine trip");
  Table.add("Source iterations", formatNumber(Code.SourceIterations));
  Table.add("Instructions", formatNumber(Work.Instructions));
  Table.add("FLOP", formatNumber(Work.Flops));
  Table.add("Bytes", formatNumber(Work.BytesLoaded) + " loaded, " +
                         formatNumber(Work.BytesStored) + " stored");
  Table.add("Vectorization ratio", formatPercent(Work.VectorizationRatio, 0));
  Table.add("Vector length use", formatPercent(Work.VectorLengthUse, 0));
  Table.add("Instruction sets", llvm::join(Code.InstructionSets, ", "));
  Table.add("Calls", llvm::join(Code.Calls, ", "));
}

static void addModel(const StaticLoop &Code, Json &Tables) {
  FactTable Table(Tables, "Modelled cycles per machine trip");
  Table.add("Unknown, as", Code.UnknownBecause);
  if (!Code.Time)
    return;
  const Timing &Time = *Code.Time;
  Table.add("Estimate", formatNumber(Time.Cycles));
  Table.add("Bottleneck", Time.Bottleneck);
  Table.add("Front end", formatNumber(Time.FrontEnd));
  Table.add("Recurrence", formatNumber(Time.Recurrence));
  std::vector<std::pair<std::string, double>> Ports(Time.Ports.begin(),
                                                    Time.Ports.end());
  llvm::stable_sort(Ports,
                    [](auto &A, auto &B) { return A.second > B.second; });
  for (const auto &[Name, Cycles] : ArrayRef(Ports).take_front(3))
    Table.add(Name, formatNumber(Cycles));
}

static void addWhatIfs(const MeasuredLoop &Loop, Json &Tables) {
  FactTable Table(Tables, "Modelled speedup, if the loop had");
  for (const auto &[Key, Speedup] : Loop.Code.WhatIfs)
    Table.add(describeWhatIf(Key),
              formatv("{0}; {1} overall", formatSpeedup(Speedup),
                      formatSpeedup(speedupFromSaving(
                          timeSaved(Loop.Coverage, Speedup)))));
}

static void addStreams(const StaticLoop &Code, Json &Tables) {
  FactTable Table(Tables, "Address streams");
  constexpr size_t ShownStreams = 12;
  for (const StreamSummary &Stream :
       ArrayRef(Code.Streams).take_front(ShownStreams)) {
    std::string Stride =
        Stream.Stride == "indirect" ? Stream.Stride : Stream.Stride + " stride";
    if (Stream.StepBytes.value_or(0))
      Stride += formatv(" ({0} bytes a trip)", *Stream.StepBytes);
    Table.add(Stream.Array.empty() ? "unnamed" : Stream.Array,
              formatv("{0}; {1}, {2}", Stride,
                      formatCount(Stream.Loads, "load"),
                      formatCount(Stream.Stores, "store")));
  }
  if (Code.Streams.size() > ShownStreams)
    Table.add("and", formatCount(Code.Streams.size() - ShownStreams, "other"));
}

static void addPaths(const StaticLoop &Code, Json &Tables) {
  FactTable Table(Tables, formatCount(Code.Paths, "path"));
  for (const auto &[Index, Path] : llvm::enumerate(Code.PathDetails)) {
    std::string Text = formatNumber(Path.Work.Instructions) +
                       " instructions, " + formatNumber(Path.Work.Flops) +
                       " FLOP";
    if (Path.Time)
      Text += ", " + formatNumber(Path.Time->Cycles) + " cycles (" +
              Path.Time->Bottleneck + ")";
    Table.add("Path " + std::to_string(Index + 1), Text);
  }
}

static void addContext(const Experiment &Run, const StaticLoop &Code,
                       size_t Shown, Json &View) {
  View["path"] = Code.Line ? Code.File : Code.Module;
  View["inlined"] = View["relatives"] = Json::array();
  for (size_t I = 1; I < Code.InlineChain.size(); ++I)
    View["inlined"].push_back(
        formatPosition(Code.InlineChain[I].File, Code.InlineChain[I].Line));
  View["parent"] = nullptr;
  if (Code.Parent && *Code.Parent < Shown)
    View["parent"] = {{"id", *Code.Parent},
                      {"place", placeOf(Run.Loops[*Code.Parent].Code)}};
  for (const MeasuredLoop &Other : ArrayRef(Run.Loops).take_front(Shown))
    if (Other.Code.Group == Code.Group && Other.Code.Id != Code.Id)
      View["relatives"].push_back(
          {{"id", Other.Code.Id}, {"role", Other.Code.Role}});
}

static void addAdvice(const StaticLoop &Code, Json &View) {
  View["issues"] = View["remarks"] = Json::array();
  for (const LoopIssue &Issue : Code.Issues)
    View["issues"].push_back({{"rule", Issue.Rule},
                              {"penalty", Issue.Penalty},
                              {"message", asSentence(Issue.Message)},
                              {"advice", asSentence(Issue.Advice)},
                              {"remark", Issue.Remark}});
  for (const LoopRemark &Remark : Code.Remarks)
    View["remarks"].push_back(
        {{"pass", Remark.Pass},
         {"tone", Remark.Kind == "passed" ? "good" : "warn"},
         {"message", Remark.Message}});
}

Json viewLoop(const Experiment &Run, const MeasuredLoop &Loop, size_t Shown) {
  const StaticLoop &Code = Loop.Code;
  std::string Kind = Code.Kind == "in_between" ? "in between" : Code.Kind;
  double Hottest = Run.Loops.front().Coverage;
  Json View = {
      {"id", Code.Id},
      {"open", Code.Id == 0},
      {"place", placeOf(Code)},
      {"function", Code.Function},
      {"brief", briefFunctionName(Code.Function)},
      {"kind", Code.Role == "main" ? Kind : Kind + ", " + Code.Role},
      {"has_inner", !Loop.isInnermost()},
      {"samples", Loop.Samples},
      {"quality", sampleQuality(Loop.Samples)},
      {"share", formatPercent(Loop.Coverage)},
      {"bar", formatPercent(Hottest > 0 ? Loop.Coverage / Hottest : 0, 0)},
      {"inclusive", formatPercent(Loop.InclusiveCoverage)},
      {"trips", describeMeanTrips(Loop)},
      {"vectorized", formatPercent(Code.Work.VectorizationRatio, 0)},
      {"vector_use", formatPercent(Code.Work.VectorLengthUse, 0)},
      {"cycles", Code.Time ? formatNumber(Code.Time->Cycles) : UnknownFigure},
      {"gain", formatSpeedup(Loop.Gain)},
      {"assembly", viewAssembly(Loop)}};
  addContext(Run, Code, Shown, View);
  addAdvice(Code, View);
  addVariants(Loop, View);
  viewSource(Run, Loop, View);
  Json &Tables = View["tables"] = Json::array();
  addMeasurements(Run, Loop, Tables);
  if (Loop.Trace)
    addTrace(*Loop.Trace, Tables);
  addWorkload(Code, Tables);
  addModel(Code, Tables);
  addWhatIfs(Loop, Tables);
  addStreams(Code, Tables);
  addPaths(Code, Tables);
  return View;
}

} // namespace loopsmith

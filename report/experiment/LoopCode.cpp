#include "report/experiment/LoopCode.h"

#include "analysis/experiment/WholeProgram.h"
#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace loopsmith {

static uint64_t samplesAt(const SampleMap &Samples, uint64_t Address) {
  auto Found = Samples.find(Address);
  return Found == Samples.end() ? 0 : Found->second;
}

/// From counts to parts of their sum.
static void normalize(Listing &Made, const SampleMap &Samples) {
  double Sum = 0;
  for (auto [Address, Count] : Samples)
    Sum += Count;
  for (Listing::Line &Each : Made.Lines)
    Each.Share =
        Each.Share > 0 ? std::optional(*Each.Share / Sum) : std::nullopt;
}

static std::string hex(uint64_t Address) {
  return llvm::utohexstr(Address, /*LowerCase=*/true);
}

Listing listAssembly(const StaticLoop &Loop, const SampleMap &Samples) {
  std::map<uint64_t, std::vector<StringRef>> Rules;
  for (const LoopIssue &Issue : Loop.Issues)
    for (uint64_t Address : Issue.Instructions)
      Rules[Address].push_back(Issue.Rule);
  Listing Made = {Loop.Kind == "innermost" ? "Assembly"
                                           : "Assembly, without inner loops"};
  for (const AssemblyLine &Line : Loop.Assembly)
    Made.Lines.push_back({Line.Text, hex(Line.Address),
                          Line.Line ? formatPosition(Line.File, Line.Line) : "",
                          llvm::join(Rules[Line.Address], ", "),
                          samplesAt(Samples, Line.Address)});
  normalize(Made, Samples);
  return Made;
}

Listing listSource(const StaticLoop &Loop,
                   const std::map<std::string, SourceExcerpt> &Sources,
                   const SampleMap &Samples) {
  using Position = std::pair<std::string, unsigned>;
  std::map<Position, uint64_t> Counts;
  for (const AssemblyLine &Line : Loop.Assembly)
    Counts[{Line.File, Line.Line}] += samplesAt(Samples, Line.Address);
  Listing Made = {"Source"};
  std::string Current = Loop.File;
  auto Add = [&](const Position &At) {
    auto File = Sources.find(At.first);
    if (File == Sources.end() || !File->second.Lines.count(At.second))
      return;
    if (File->second.NewerThanBinary)
      Made.Note =
          "The source is newer than the binary, so lines may have moved.";
    if (std::exchange(Current, At.first) != At.first)
      Made.Lines.push_back({"from " + llvm::sys::path::filename(At.first).str(),
                            "",
                            "",
                            "",
                            {},
                            "muted"});
    Made.Lines.push_back({File->second.Lines.at(At.second),
                          std::to_string(At.second),
                          formatPosition(At.first, At.second), "",
                          Counts.count(At) ? Counts[At] : 0});
  };
  // Past these, only the lines with instructions of the loop's are listed.
  constexpr uint64_t MostLines = 2000;
  uint64_t First = std::max(Loop.Line, 2U) - 1,
           Last = std::min(uint64_t(std::max(Loop.Line, Loop.EndLine)) + 1,
                           First + MostLines - 1);
  if (auto File = Sources.find(Loop.File); File != Sources.end())
    for (auto It = File->second.Lines.lower_bound(First);
         It != File->second.Lines.end() && It->first <= Last; ++It)
      Add({Loop.File, It->first});
  Current.clear();
  for (const auto &[At, Count] : Counts)
    if (At.first != Loop.File || At.second < First || At.second > Last)
      Add(At);
  if (Made.Lines.empty())
    Made.Note = Loop.Line ? "The source file could not be read."
                          : "Compile with -g to see the source.";
  normalize(Made, Samples);
  return Made;
}

ItemList listIssues(const StaticLoop &Loop) {
  ItemList List = {"Issues"};
  for (const LoopIssue &Issue : Loop.Issues)
    List.Items.push_back(
        {Cell(Issue.Rule).toned("warn"),
         asSentence(Issue.Message) +
             (Issue.Remark.empty() ? ""
                                   : " The compiler says: " + Issue.Remark),
         asSentence(Issue.Advice),
         {"penalty " + std::to_string(Issue.Penalty)}});
  return List;
}

ItemList listRemarks(const StaticLoop &Loop) {
  ItemList List = {"Compiler remarks"};
  for (const LoopRemark &Remark : Loop.Remarks)
    List.Items.push_back(
        {Cell(Remark.Pass).toned(Remark.Kind == "passed" ? "good" : "warn"),
         Remark.Message});
  if (List.Items.empty())
    List.Items.push_back(
        {"", "None. Code compiled by clang or flang with $(loopsmith flags) "
             "records why a loop was vectorized or not."});
  return List;
}

static Chart pressureChart(const Timing &Time) {
  constexpr size_t MostPorts = 8;
  std::vector<ChartPoint> Ports;
  for (const auto &[Name, Cycles] : Time.Ports)
    if (Cycles > 0)
      Ports.push_back({0, Cycles, Name});
  llvm::stable_sort(Ports, [](auto &A, auto &B) { return A.Y > B.Y; });
  Ports.resize(std::min(Ports.size(), MostPorts));
  Ports.insert(Ports.begin(), {{0, Time.FrontEnd, "front end"},
                               {0, Time.Recurrence, "recurrence"}});
  return {"Port pressure",
          Chart::Bars,
          "",
          "cycles per machine iteration",
          {{"cycles", std::move(Ports)}},
          "Modelled with all data in L1. The limit is " + Time.Bottleneck +
              ", and lifting it gives " + formatSpeedup(Time.BottleneckGain) +
              "."};
}

static Table workTable(const StaticLoop &Loop) {
  const Workload &Work = Loop.Work;
  Table Facts = {"One machine iteration", "", {}, {}};
  Facts.addFact("source iterations", Cell::count(Loop.SourceIterations));
  Facts.addFact("instructions", Cell::count(Work.Instructions));
  Facts.addFact("FLOP", Cell::count(Work.Flops));
  Facts.addFact("bytes loaded", Cell::count(Work.BytesLoaded));
  Facts.addFact("bytes stored", Cell::count(Work.BytesStored));
  Facts.addFact("instruction sets", llvm::join(Loop.InstructionSets, ", "));
  Facts.addFact("calls", llvm::join(Loop.Calls, ", "));
  Facts.addFact("cycles are unknown, as", Loop.UnknownBecause);
  return Facts;
}

static Table whatIfTable(const StaticLoop &Loop,
                         std::optional<double> Coverage) {
  Table Gains = {"What if",
                 "Modelled speedups, with all data in L1.",
                 {"if the loop had", ">loop", ">program"},
                 {}};
  for (const auto &[Key, Speedup] : Loop.WhatIfs)
    Gains.Rows.push_back({describeWhatIf(Key), Cell::ratio(Speedup),
                          Coverage ? Cell::ratio(speedupFromSaving(
                                         timeSaved(*Coverage, Speedup)))
                                   : UnknownFigure});
  return Gains;
}

std::string describeBlocks(ArrayRef<uint64_t> Addresses) {
  return llvm::join(llvm::map_range(Addresses, hex), " ");
}

void addModel(const StaticLoop &Loop, std::optional<double> Coverage,
              Page &Into) {
  Table Streams = {"Address streams",
                   "",
                   {"array", "stride", ">step in bytes", ">loads", ">stores"},
                   {}};
  for (const StreamSummary &Each : Loop.Streams)
    Streams.Rows.push_back({Each.Array.empty() ? "unnamed" : Each.Array,
                            Each.Stride, Cell::count(Each.StepBytes),
                            Cell::count(Each.Loads), Cell::count(Each.Stores)});
  Table Paths = {"Paths through the body",
                 "Cycles are modelled. The loop has " +
                     formatCount(Loop.Paths, "path") + ".",
                 {">instructions", ">FLOP", ">cycles", "limit", "blocks"},
                 {}};
  for (const PathSummary &Each : Loop.PathDetails)
    Paths.Rows.push_back(
        {Cell::count(Each.Work.Instructions), Cell::count(Each.Work.Flops),
         Each.Time ? Cell::count(Each.Time->Cycles) : UnknownFigure,
         Each.Time ? Each.Time->Bottleneck : UnknownFigure,
         describeBlocks(Each.Blocks)});
  if (Loop.Time)
    Into.add(pressureChart(*Loop.Time), Panel::Left);
  Into.add(workTable(Loop), Panel::Left);
  Into.add(whatIfTable(Loop, Coverage), Panel::Right);
  Into.add(std::move(Streams), Panel::Right);
  Into.add(std::move(Paths));
  Into.add(listRemarks(Loop));
}

} // namespace loopsmith

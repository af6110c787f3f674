#include "report/experiment/LoopCode.h"

#include "analysis/experiment/WholeProgram.h"
#include "report/Format.h"
#include "report/MachineWords.h"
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

static Listing::Line describeCall(const CallNote &Call) {
  Listing::Line Made = {
      "\u21b3 " +
      std::string(Call.Place.Function == "[unknown]" ? "unnamed code in "
                                                     : "") +
      Call.Callee.Text + (Call.IsInlined ? " (inlined)" : "") + " takes " +
      formatPercent(Call.Coverage) + " of the run"};
  Made.Key = formatPosition(Call.Place.File, Call.Place.Line);
  Made.Tone = "callee";
  Made.Link = Call.Callee.Link;
  return Made;
}

static bool isCall(const AssemblyLine &Line) {
  return llvm::is_contained({"call", "bl", "blr"},
                            llvm::getToken(Line.Text).first);
}

Listing listAssembly(const StaticLoop &Loop, const SampleMap &Samples,
                     ArrayRef<CallNote> Calls) {
  std::map<uint64_t, std::vector<StringRef>> Rules;
  for (const LoopIssue &Issue : Loop.Issues)
    for (uint64_t Address : Issue.Instructions)
      Rules[Address].push_back(Issue.Rule);
  Listing Made = {Loop.Kind == "innermost" ? "Assembly"
                                           : "Assembly, without inner loops"};
  // A line's calls are told after the last call instruction that it has.
  std::map<std::pair<StringRef, unsigned>, uint64_t> LastCalls;
  for (const AssemblyLine &Line : Loop.Assembly)
    if (isCall(Line))
      LastCalls[{Line.File, Line.Line}] = Line.Address;
  for (const AssemblyLine &Line : Loop.Assembly) {
    Made.Lines.push_back({Line.Text, hex(Line.Address),
                          Line.Line ? formatPosition(Line.File, Line.Line) : "",
                          llvm::join(Rules[Line.Address], ", "),
                          samplesAt(Samples, Line.Address)});
    if (!isCall(Line) || LastCalls[{Line.File, Line.Line}] != Line.Address)
      continue;
    for (const CallNote &Each : Calls)
      if (!Each.IsInlined && Each.Place.Line == Line.Line &&
          Each.Place.File == Line.File)
        Made.Lines.push_back(describeCall(Each));
  }
  if (!Samples.empty())
    Made.Note = "The percentages are of the loop's own time. An instruction "
                "often gets the time of the slow one just before it.";
  normalize(Made, Samples);
  return Made;
}

Listing listSource(const StaticLoop &Loop,
                   const std::map<std::string, SourceExcerpt> &Sources,
                   const SampleMap &Samples, ArrayRef<CallNote> Calls) {
  using Position = std::pair<std::string, unsigned>;
  std::map<Position, uint64_t> Counts;
  for (const AssemblyLine &Line : Loop.Assembly)
    Counts[{Line.File, Line.Line}] += samplesAt(Samples, Line.Address);
  std::multimap<Position, const CallNote *> CallsAt;
  for (const CallNote &Each : Calls)
    CallsAt.emplace(Position(Each.Place.File, Each.Place.Line), &Each);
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
    for (const auto &Call : llvm::make_range(CallsAt.equal_range(At)))
      Made.Lines.push_back(describeCall(*Call.second));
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
  ItemList List = {"Issues in the machine code, the worst first"};
  for (const LoopIssue &Issue : listWorstFirst(Loop))
    List.Items.push_back(
        {Cell(Issue.Rule).toned("warn"),
         asSentence(Issue.Message) +
             (Issue.Remark.empty() ? ""
                                   : " The compiler says: " + Issue.Remark),
         asSentence(Issue.Advice)});
  return List;
}

ItemList listRemarks(const StaticLoop &Loop) {
  ItemList List = {"All remarks of the compiler"};
  for (const LoopRemark &Remark : Loop.Remarks)
    List.Items.push_back(
        {Cell(Remark.Pass).toned(Remark.Kind == "passed" ? "good" : "warn"),
         Remark.Message});
  return List;
}

std::string describeMissingRemarks(const StaticLoop &Loop) {
  if (Loop.Compiler == "gcc" || Loop.Compiler == "gfortran")
    return "GCC leaves no remarks in the binary. With -fopt-info-vec-all, it "
           "prints why it vectorized a loop or did not.";
  return "The binary has no compiler remark on this loop. With $(loopsmith "
         "flags), Clang and Flang record why they vectorized a loop or did "
         "not.";
}

static Chart pressureChart(const Timing &Time) {
  constexpr size_t MostParts = 8;
  std::vector<ChartPoint> Parts;
  for (const auto &[Name, Cycles] : listBusyParts(Time))
    if (Parts.size() < MostParts)
      Parts.push_back({0, Cycles, Name});
  return {"How busy each part of the CPU is",
          Chart::Bars,
          "",
          "cycles in one iteration of the machine code",
          {{"cycles", std::move(Parts)}},
          "The parts work at the same time, so the longest bar limits the "
          "loop. Here that is " +
              describeLimit(Time) + ". Without that limit the loop would run " +
              formatSpeedup(Time.BottleneckGain) +
              " as fast. This is a model, with all data in the L1 cache."};
}

static Table workTable(const StaticLoop &Loop) {
  const Workload &Work = Loop.Work;
  Table Facts = {"One iteration of the machine code", "", {}, {}};
  Facts.addFact("source iterations", Cell::count(Loop.SourceIterations));
  Facts.addFact("instructions", Cell::count(Work.Instructions));
  Facts.addFact("floating-point operations", Cell::count(Work.Flops));
  Facts.addFact("bytes loaded", Cell::count(Work.BytesLoaded));
  Facts.addFact("bytes stored", Cell::count(Work.BytesStored));
  Facts.addFact("instruction sets", llvm::join(Loop.InstructionSets, ", "));
  Facts.addFact("calls", llvm::join(Loop.Calls, ", "));
  Facts.addFact("not modelled, because", Loop.UnknownBecause);
  return Facts;
}

static Table whatIfTable(const StaticLoop &Loop,
                         std::optional<double> Coverage) {
  Table Gains = {"What if",
                 "The speedup of the loop and of the whole program, if the "
                 "change were possible. These are upper bounds from a model, "
                 "with all data in the L1 cache.",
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
  Table Streams = {
      "Array accesses",
      StrideLegend,
      {"array", "access", ">bytes per iteration", ">loads", ">stores"},
      {}};
  for (const StreamSummary &Each : Loop.Streams)
    Streams.Rows.push_back({Each.Array.empty() ? "unnamed" : Each.Array,
                            describeStride(Each.Stride),
                            Cell::count(Each.StepBytes),
                            Cell::count(Each.Loads), Cell::count(Each.Stores)});
  Table Paths = {
      "Paths through the body",
      "A path is one way through the branches of the body, and this loop has " +
          formatNumber(Loop.Paths) +
          ". The cycles come from the model. The addresses are those in the "
          "assembly above.",
      {">instructions", ">floating-point operations", ">cycles", "limited by",
       "goes through"},
      {}};
  for (const PathSummary &Each : Loop.PathDetails)
    Paths.Rows.push_back(
        {Cell::count(Each.Work.Instructions), Cell::count(Each.Work.Flops),
         Each.Time ? Cell::count(Each.Time->Cycles) : UnknownFigure,
         Each.Time ? describeLimit(*Each.Time) : UnknownFigure,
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

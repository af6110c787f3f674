#include "report/LoopListing.h"
#include "postlink/image/Names.h"
#include "postlink/variants/Variant.h"
#include "report/Format.h"
#include "report/MachineWords.h"
#include "report/experiment/ExperimentWords.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace loopsmith {

static std::string quoted(StringRef Text) {
  return formatv("{0}", json::Value(validUtf8(Text)));
}

static std::string hex(uint64_t Address) {
  return "0x" + utohexstr(Address, /*LowerCase=*/true);
}

static std::string positionOf(const StaticLoop &Loop) {
  return Loop.Line ? formatPosition(Loop.File, Loop.Line) : hex(Loop.Header);
}

static std::string cyclesOf(const std::optional<Timing> &Time) {
  return formatNumber(Time ? std::optional(Time->Cycles) : std::nullopt);
}

static std::string accessesOf(const StrideCounts &Counts) {
  std::vector<std::string> Parts;
  for (auto [Count, Stride] : {std::pair(Counts.Unit, "unit"),
                               {Counts.Constant, "constant"},
                               {Counts.Indirect, "indirect"},
                               {Counts.Unknown, "unknown"},
                               {Counts.Zero, "zero"}})
    if (Count)
      Parts.push_back(utostr(Count) + " " + describeStride(Stride));
  return join(Parts, ", ");
}

static constexpr char Columns[] =
    "{0,6}  {1,-26} {2,-7} {3,8} {4,10} {5,10} {6,6}\n";

static std::string tableRow(const StaticLoop &Loop) {
  size_t Indent = std::min(Loop.Depth - 1, 8U);
  std::string Text =
      formatv(Columns, Loop.Id, std::string(Indent, ' ') + positionOf(Loop),
              Loop.Kind == "innermost" ? Loop.Role : "outer",
              formatNumber(Loop.SourceIterations),
              formatPercent(Loop.Work.VectorizationRatio, 0),
              formatPercent(Loop.Work.VectorLengthUse, 0), cyclesOf(Loop.Time));
  const std::string Margin(10, ' ');
  if (!Loop.Time)
    Text += wrapText(Margin + "cycles: ",
                     "unknown, because " + Loop.UnknownBecause);
  if (Loop.Kind != "innermost" || Loop.Role != "main")
    return Text;
  if (std::string Accesses = accessesOf(Loop.Strides); !Accesses.empty())
    Text += wrapText(Margin + "arrays: ", Accesses);
  SmallVector<StringRef> Rules;
  for (const LoopIssue &Issue : Loop.Issues)
    Rules.push_back(Issue.Rule);
  if (!Rules.empty())
    Text += wrapText(Margin + "issues: ", join(Rules, ", "));
  for (const LoopRemark &Remark : Loop.Remarks)
    Text += wrapText(Margin + "remark: ", Remark.Message);
  return Text;
}

namespace {

/// One loop, as labelled paragraphs.
class DetailWriter {
public:
  explicit DetailWriter(const StaticLoop &Loop) : Loop(Loop) {}

  std::string run() {
    Text = formatv("\nLoop {0} at {1} in {2}\n", Loop.Id, positionOf(Loop),
                   briefFunctionName(Loop.Function));
    for (const SourceFrame &Call :
         drop_begin(Loop.InlineChain, !Loop.InlineChain.empty()))
      add("Inlined", "into " + Call.Function + " at " +
                         formatPosition(Call.File, Call.Line));
    writeShape();
    writeWork();
    writeTiming();
    writeAccessesAndPaths();
    for (const LoopRemark &Remark : Loop.Remarks)
      add("Remark", Remark.Message);
    for (const LoopIssue &Issue : listWorstFirst(Loop))
      add("Issue",
          formatv("{0}: {1}. {2}", Issue.Rule, Issue.Message, Issue.Advice));
    if (Loop.Kind == "innermost")
      writeAssembly();
    return Text;
  }

private:
  void add(StringRef Label, const std::string &Body) {
    if (!Body.empty())
      Text += wrapText(formatv("  {0,-9}", Label).str(), Body);
  }

  void writeShape() {
    std::vector<std::string> Parts = {
        Loop.Kind == "in_between" ? "in the middle of a nest" : Loop.Kind,
        Loop.Group == Loop.Id ? Loop.Role
                              : Loop.Role + " of loop " + utostr(Loop.Group),
        formatCount(Loop.Paths, "path")};
    if (Loop.Irreducible)
      Parts.emplace_back("entered at several points");
    if (Loop.Unroll > 1U)
      Parts.push_back("unrolled " + formatCount(*Loop.Unroll, "time"));
    if (Loop.SourceIterations > 1U)
      Parts.push_back(utostr(*Loop.SourceIterations) +
                      " source iterations at once");
    add("Shape", join(Parts, ", "));
    if (std::string Role = explainRole(Loop.Role); !Role.empty())
      add("Role", "it " + Role);
  }

  void writeWork() {
    const Workload &Work = Loop.Work;
    add("Work",
        formatv("{0} instructions, {1} FLOP, {2} bytes loaded, {3} stored",
                formatNumber(Work.Instructions), formatNumber(Work.Flops),
                formatNumber(Work.BytesLoaded),
                formatNumber(Work.BytesStored)));
    if (double Bytes = Work.BytesLoaded + Work.BytesStored; Work.Flops && Bytes)
      add("Density", formatNumber(Work.Flops / (Work.Loads + Work.Stores)) +
                         " FLOP per access, " +
                         formatNumber(Work.Flops / Bytes) + " per byte");
    std::vector<std::string> Mix, Classes;
    for (const auto &[Name, Count] : Work.Mix)
      Mix.push_back(describeInstructions(Name) + " " + formatNumber(Count));
    add("Mix", join(Mix, ", "));
    for (const auto &[Name, Class] : Work.Classes)
      Classes.push_back(describeInstructions(Name) + " " +
                        formatPercent(Class.VectorizationRatio, 0));
    if (Work.VectorizationRatio)
      add("Vectors",
          formatv("{0} of the work is vectorized ({1}), and the vector "
                  "registers are {2} full",
                  formatPercent(Work.VectorizationRatio, 0),
                  join(Classes, ", "), formatPercent(Work.VectorLengthUse, 0)));
    add("Uses", join(Loop.InstructionSets, ", "));
  }

  void writeTiming() {
    if (!Loop.Time)
      return add("Cycles", "unknown, because " + Loop.UnknownBecause);
    const Timing &Time = *Loop.Time;
    add("Cycles",
        formatv(
            "{0}, limited by {1}. Without that limit the loop would run {2} "
            "as fast.",
            Time.Simulated ? formatNumber(Time.Cycles) + " in simulation"
                           : "at least " + formatNumber(Time.Cycles),
            describeLimit(Time), formatSpeedup(Time.BottleneckGain)));
    constexpr size_t MostParts = 5;
    std::vector<std::string> Parts;
    for (const auto &[Name, Cycles] : listBusyParts(Time))
      if (Parts.size() < MostParts)
        Parts.push_back(Name + ": " + formatNumber(Cycles));
    add("Busy", join(Parts, "; "));
    std::vector<std::string> Gains;
    for (const VariantName &Each : allVariants())
      if (double Gain = Loop.WhatIfs.at(Each.Key); Gain >= 1.01)
        Gains.push_back(formatSpeedup(Gain) + " with " +
                        describeWhatIf(Each.Key));
    add("What if", join(Gains, ", "));
  }

  void writeAccessesAndPaths() {
    for (const StreamSummary &Walk : Loop.Streams) {
      std::string Line = Walk.Array.empty()
                             ? "at " + hex(Walk.Instructions.front())
                             : Walk.Array;
      Line += ": " + describeStride(Walk.Stride);
      if (Walk.StepBytes.value_or(0))
        Line += ", " + itostr(*Walk.StepBytes) + " bytes per iteration";
      add("Array", Line + ", " + formatCount(Walk.Loads, "load") + ", " +
                       formatCount(Walk.Stores, "store"));
    }
    for (const PathSummary &Path : Loop.PathDetails)
      add("Path",
          formatv("{0} cycles, {1} instructions, {2} FLOP", cyclesOf(Path.Time),
                  formatNumber(Path.Work.Instructions),
                  formatNumber(Path.Work.Flops)));
  }

  void writeAssembly() {
    for (const AssemblyLine &Line : Loop.Assembly) {
      bool IsOnChain =
          Loop.Time && Loop.Time->Bottleneck == "recurrence" &&
          is_contained(Loop.Time->RecurrenceInstructions, Line.Address);
      std::string Row = formatv(
          "  {0,8:x-} {1} {2,-48} {3}", Line.Address, IsOnChain ? '*' : ' ',
          Line.Text, Line.Line ? formatPosition(Line.File, Line.Line) : "");
      Text += StringRef(Row).rtrim().str() + "\n";
    }
  }

  const StaticLoop &Loop;
  std::string Text;
};

} // namespace

static constexpr char TableLegend[] =
    "The compiler may make several loops of one: beside the main loop, a peel "
    "and a tail run the first and last few iterations, and a version is an "
    "alternative to it. 'At once' counts the source iterations in one of the "
    "machine code. 'Vectorized' is the share of the work that vector "
    "instructions do, and 'vector use' is how full the vector registers are. ";
static constexpr char DetailsLegend[] =
    "A FLOP is one floating-point operation, and a path is one way through the "
    "loop's branches. 'Busy' gives the cycles that each part of the CPU needs. "
    "In the assembly, * marks a recurrence that limits the loop. ";

std::string LoopListing::opening(StringRef Cpu) const {
  if (Chosen == Json)
    return "{\"format_version\":1,\"cpu\":" + quoted(Cpu) + ",\"loops\":[";
  std::string Text = wrapText(
      "", formatv("Figures are for one iteration of the machine code. Cycles "
                  "come from a model of the {0} CPU, with all data in its L1 "
                  "cache.",
                  Cpu)
              .str());
  if (Chosen == Details)
    return Text + wrapText("", std::string(DetailsLegend) + StrideLegend);
  return Text + wrapText("", std::string(TableLegend) + StrideLegend) + "\n" +
         formatv(Columns, "Loop", "Source", "Role", "At once", "Vectorized",
                 "Vector use", "Cycles")
             .str();
}

std::string LoopListing::function(const Image &Binary, const Function &Code,
                                  ArrayRef<StaticLoop> Loops) {
  std::string Text;
  if (Chosen == Json)
    FunctionsJson +=
        std::string(FunctionCount ? "," : "") +
        "\n{\"name\":" + quoted(sourceName(Binary, Code)) +
        ",\"symbol\":" + (Code.Symbol.empty() ? "null" : quoted(Code.Symbol)) +
        ",\"module\":" + quoted(Binary.path()) +
        ",\"address\":" + utostr(Code.entry()) +
        ",\"loops\":" + utostr(Loops.size()) +
        ",\"coverage\":null,\"samples\":null}";
  else if (Chosen == Table && !Loops.empty())
    Text = "\n" + Loops.front().Function + "\n";
  ++FunctionCount;
  Totals.add(Binary, Loops);
  for (const StaticLoop &Loop : Loops) {
    if (Chosen == Json)
      appendJson(Text += LoopCount ? ",\n" : "\n", Loop);
    else
      Text += Chosen == Table ? tableRow(Loop) : DetailWriter(Loop).run();
    ++LoopCount;
    LocatedCount += Loop.Line != 0;
  }
  return Chosen == Json ? Text : withoutControls(std::move(Text));
}

static std::string totalsAsJson(const StaticTotals &Totals) {
  auto Share = [](std::optional<double> Value) {
    return Value ? formatv("{0:f6}", *Value).str() : "null";
  };
  return "\"array_access_efficiency\":" +
         Share(Totals.arrayAccessEfficiency()) +
         ",\"unit_stride_share\":" + Share(Totals.unitStrideShare()) +
         ",\"options_score\":" + Share(Totals.optionsScore()) +
         ",\"flags_to_add\":[" +
         join(map_range(Totals.flagsToAdd(), quoted), ",") + "]";
}

static std::string totalsAsText(const StaticTotals &Totals) {
  std::string Text;
  if (Totals.arrayAccessEfficiency())
    Text = "Array access efficiency is " +
           formatPercent(Totals.arrayAccessEfficiency(), 0) + "; " +
           formatPercent(Totals.unitStrideShare(), 0) +
           " of the array accesses are consecutive.\n";
  if (Totals.optionsScore())
    Text += "The compiler options score is " +
            formatPercent(Totals.optionsScore(), 0) +
            (Totals.flagsToAdd().empty()
                 ? ""
                 : ": add " + join(Totals.flagsToAdd(), " ")) +
            ".\n";
  return Text.empty() ? "" : Text + wrapText("", ProgramScoresNote);
}

std::string LoopListing::closing() const {
  if (Chosen == Json)
    return "\n],\"functions\":[" + FunctionsJson + "\n]," +
           totalsAsJson(Totals) + "}\n";
  std::string Text = "\n" + formatCount(LoopCount, "loop") + " in " +
                     formatCount(FunctionCount, "function") + ".\n" +
                     totalsAsText(Totals);
  if (LoopCount && !LocatedCount)
    Text += "No source lines are known: compile with -g.\n";
  if (LoopCount && Chosen == Table)
    Text += "Add --function NAME for a function's advice and assembly.\n";
  return Text;
}

} // namespace loopsmith

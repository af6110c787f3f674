#include "report/LoopListing.h"
#include "postlink/image/Names.h"
#include "postlink/variants/Variant.h"
#include "report/Format.h"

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

static std::string placeOf(const StaticLoop &Loop) {
  return Loop.Line ? formatPosition(Loop.File, Loop.Line) : hex(Loop.Header);
}

static std::string cyclesOf(const std::optional<Timing> &Time) {
  return formatNumber(Time ? std::optional(Time->Cycles) : std::nullopt);
}

static std::string stridesOf(const StrideCounts &Counts) {
  return formatv("{0}/{1}/{2}/{3}/{4}", Counts.Zero, Counts.Unit,
                 Counts.Constant, Counts.Unknown, Counts.Indirect);
}

static constexpr char Columns[] =
    "{0,6}  {1,-26} {2,-7} {3,4} {4,6} {5,5} {6,6}  {7}\n";

static std::string tableRow(const StaticLoop &Loop) {
  size_t Indent = std::min(Loop.Depth - 1, 8U);
  std::string Text =
      formatv(Columns, Loop.Id,
              std::string(Indent, ' ') + shorten(placeOf(Loop), 26 - Indent),
              Loop.Kind == "innermost" ? Loop.Role : "outer",
              formatNumber(Loop.SourceIterations),
              formatPercent(Loop.Work.VectorizationRatio, 0),
              formatPercent(Loop.Work.VectorLengthUse, 0), cyclesOf(Loop.Time),
              stridesOf(Loop.Strides));
  const std::string Margin(10, ' ');
  if (!Loop.Time)
    Text += wrapText(Margin + "cycles: ",
                     "unknown, because " + Loop.UnknownBecause);
  if (Loop.Kind != "innermost" || Loop.Role != "main")
    return Text;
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
    Text = formatv("\nLoop {0} at {1} in {2}\n", Loop.Id, placeOf(Loop),
                   briefFunctionName(Loop.Function));
    for (const SourceFrame &Call :
         drop_begin(Loop.InlineChain, !Loop.InlineChain.empty()))
      add("Inlined", "into " + Call.Function + " at " +
                         formatPosition(Call.File, Call.Line));
    writeShape();
    writeWork();
    writeTiming();
    writeStreamsAndPaths();
    for (const LoopRemark &Remark : Loop.Remarks)
      add("Remark", Remark.Message);
    for (const LoopIssue &Issue : Loop.Issues)
      add("Issue", formatv("{0} ({1}): {2}. {3}", Issue.Rule,
                           formatCount(Issue.Penalty, "point"), Issue.Message,
                           Issue.Advice));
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
        Loop.Kind == "in_between" ? "in between" : Loop.Kind,
        Loop.Group == Loop.Id ? Loop.Role
                              : Loop.Role + " of loop " + utostr(Loop.Group),
        formatCount(Loop.Paths, "path")};
    if (Loop.Irreducible)
      Parts.emplace_back("irreducible");
    if (Loop.Unroll > 1U)
      Parts.push_back("unrolled " + formatCount(*Loop.Unroll, "time"));
    if (Loop.SourceIterations > 1U)
      Parts.push_back(utostr(*Loop.SourceIterations) +
                      " source iterations at once");
    add("Shape", join(Parts, ", "));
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
      Mix.push_back(formatNumber(Count) + " " + Name);
    add("Mix", join(Mix, ", "));
    for (const auto &[Name, Class] : Work.Classes)
      Classes.push_back(Name + " " +
                        formatPercent(Class.VectorizationRatio, 0));
    if (Work.VectorizationRatio)
      add("Vectors",
          formatv("{0} packed ({1}), using {2} of the vector length",
                  formatPercent(Work.VectorizationRatio, 0),
                  join(Classes, ", "), formatPercent(Work.VectorLengthUse, 0)));
    add("Uses", join(Loop.InstructionSets, ", "));
  }

  void writeTiming() {
    if (!Loop.Time)
      return add("Cycles", "unknown, because " + Loop.UnknownBecause);
    const Timing &Time = *Loop.Time;
    add("Cycles",
        formatv("{0} {1}; the limit is {2}, and lifting it gives {3}",
                formatNumber(Time.Cycles),
                Time.Simulated ? "simulated" : "at least",
                Time.BottleneckWork.empty() ? Time.Bottleneck
                                            : "port " + Time.Bottleneck + " (" +
                                                  Time.BottleneckWork + ")",
                formatSpeedup(Time.BottleneckGain)));
    std::vector<std::pair<std::string, double>> Ports(Time.Ports.begin(),
                                                      Time.Ports.end());
    stable_sort(Ports, [](auto &A, auto &B) { return A.second > B.second; });
    std::string Limits = "front end " + formatNumber(Time.FrontEnd) +
                         ", recurrence " + formatNumber(Time.Recurrence);
    for (const auto &[Name, Cycles] : ArrayRef(Ports).take_front(4))
      Limits += ", " + Name + " " + formatNumber(Cycles);
    add("Limits", Limits);
    std::vector<std::string> Gains;
    for (const VariantName &Each : allVariants())
      if (double Gain = Loop.WhatIfs.at(Each.Key); Gain >= 1.01)
        Gains.push_back(Each.Title + (" " + formatSpeedup(Gain)));
    add("What if", join(Gains, ", "));
  }

  void writeStreamsAndPaths() {
    for (const StreamSummary &Walk : Loop.Streams) {
      std::string Line = Walk.Array.empty()
                             ? "at " + hex(Walk.Instructions.front())
                             : Walk.Array;
      Line += ": " + Walk.Stride + (Walk.Stride == "indirect" ? "" : " stride");
      if (Walk.StepBytes.value_or(0))
        Line += ", " + itostr(*Walk.StepBytes) + " bytes per iteration";
      add("Stream", Line + ", " + formatCount(Walk.Loads, "load") + ", " +
                        formatCount(Walk.Stores, "store"));
    }
    for (const PathSummary &Path : Loop.PathDetails)
      add("Path",
          formatv("{0} cycles, {1} instructions, {2} FLOP, {3}",
                  cyclesOf(Path.Time), formatNumber(Path.Work.Instructions),
                  formatNumber(Path.Work.Flops),
                  formatCount(Path.Blocks.size(), "block")));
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

std::string LoopListing::opening(StringRef Cpu) const {
  if (Chosen == Json)
    return "{\"format_version\":1,\"cpu\":" + quoted(Cpu) + ",\"loops\":[";
  std::string Text = formatv("Figures are per machine iteration, modelled for "
                             "{0} with all data in L1.\n",
                             Cpu);
  if (Chosen == Details)
    return Text;
  return Text +
         "Step counts source iterations. Strides count the streams that are\n"
         "zero/unit/constant/unknown/indirect.\n\n" +
         formatv(Columns, "Loop", "Source", "Role", "Step", "Packed", "Width",
                 "Cycles", "Strides")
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
    Text = "\n" + shorten(Loops.front().Function, 80) + "\n";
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
           " of the streams have unit stride.\n";
  if (Totals.optionsScore())
    Text += "The compiler options score is " +
            formatPercent(Totals.optionsScore(), 0) +
            (Totals.flagsToAdd().empty()
                 ? ""
                 : ": add " + join(Totals.flagsToAdd(), " ")) +
            ".\n";
  return Text;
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

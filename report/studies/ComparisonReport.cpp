// Runs side by side.

#include "report/Format.h"
#include "report/MachineWords.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/LoopCode.h"
#include "report/studies/StudyReports.h"
#include "support/Process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace loopsmith {

using llvm::formatv;

/// As the user gave it, without the folders that all the runs share. One that
/// is given twice gets its position.
static std::string nameOf(const Comparison &Result, size_t Run) {
  auto Given = [](const ComparedRun &Each) {
    return StringRef(Each.Name).rtrim('/');
  };
  StringRef Own = Given(Result.Runs[Run]), Shared = Own;
  do
    Shared =
        Shared.take_front(Shared.drop_back(!Shared.empty()).rfind('/') + 1);
  while (!llvm::all_of(Result.Runs, [&](const ComparedRun &Each) {
    return Given(Each).starts_with(Shared);
  }));
  bool IsRepeated =
      llvm::any_of(ArrayRef(Result.Runs).take_front(Run),
                   [&](auto &Each) { return Given(Each) == Own; });
  return Own.drop_front(Shared.size()).str() +
         (IsRepeated ? " #" + std::to_string(Run + 1) : "");
}

/// Adds a column of figures for each run from \p First on.
static void addHeadings(const Comparison &Result, const std::string &Figure,
                        Table &Into, size_t First = 0) {
  for (size_t Run = First; Run < Result.Runs.size(); ++Run)
    Into.Headings.push_back(">" + nameOf(Result, Run) +
                            (Figure.empty() ? "" : " " + Figure));
}

static std::string describeVerdict(const Comparison &Result, size_t Index) {
  const ComparedRun &Own = Result.Runs[Index];
  if (!Own.Gain)
    return "";
  StringRef Verdict = Own.verdict();
  return formatv(
      "'{0}' is {1} '{2}'. Its speedup is {3}. {4}", nameOf(Result, Index),
      Verdict == "same" ? "not measurably faster or slower than"
                        : Verdict.str() + " than",
      nameOf(Result, 0), formatInterval(Own.Gain),
      Own.Gain->Pairs ? "The range is the 99% confidence interval."
                      : "The range allows for the noise of single runs. To "
                        "narrow it, compare two series of 'loopsmith "
                        "stability'.");
}

static Table runTable(const Comparison &Result) {
  Table Runs = {Result.isTimed() ? "Runs" : "Binaries",
                formatv("'Matched' is the share of your {0} that was found in "
                        "all the others too. 'Vectorized' is the share of the "
                        "loops' work that vector instructions do.",
                        Result.isTimed() ? "loops' time" : "loops"),
                {"name", ">matched", ">vectorized", "compiler"},
                {}};
  if (Result.isTimed())
    Runs.Headings.insert(Runs.Headings.begin() + 1, {">time", ">speedup"});
  for (const auto &[Index, Own] : llvm::enumerate(Result.Runs)) {
    std::vector<Cell> Row = {
        nameOf(Result, Index), Cell::share(Own.MatchedShare),
        Cell::share(Own.Vectorization),
        StringRef(Own.Unit.Producer).split(" (").first.split(" -").first.str()};
    StringRef Verdict = Own.verdict();
    if (Result.isTimed())
      Row.insert(Row.begin() + 1,
                 {Cell::seconds(Own.MedianSeconds),
                  Own.Gain ? Cell::ratio(Own.Gain->Ratio)
                                 .toned(Verdict == "faster"   ? "good"
                                        : Verdict == "slower" ? "bad"
                                                              : nullptr)
                           : UnknownFigure});
    Runs.Rows.push_back(std::move(Row));
  }
  return named("runs", std::move(Runs));
}

static Page makeApplicationPage(const Comparison &Result) {
  Table Metrics = {"Whole program", ProgramScoresNote, {"metric"}, {}};
  addHeadings(Result, "", Metrics);
  auto Add = [&](const std::string &Name, auto Figure) {
    std::vector<Cell> Row = {Name};
    for (const ComparedRun &Own : Result.Runs)
      Row.push_back(Figure(Own.Run));
    Metrics.Rows.push_back(std::move(Row));
  };
  std::set<std::string> Categories, WhatIfs;
  Table Builds = {"Builds", "", {"run", "command", "compiler", "flags"}, {}};
  for (const auto &[Index, Own] : llvm::enumerate(Result.Runs)) {
    Builds.Rows.push_back({nameOf(Result, Index), describeCommand(Own.Run),
                           Own.Unit.Producer, llvm::join(Own.Unit.Flags, " ")});
    for (const auto &[Name, Share] : rankCategories(Own.Run.Categories))
      Categories.insert(Name);
    for (const auto &[Name, Gain] : Own.Run.Potentials)
      if (Name != "perfect_runtime" && Name != "perfect_balance")
        WhatIfs.insert(Name);
  }
  if (Result.isTimed()) {
    Add("total time",
        [](auto &Run) { return Cell::seconds(Run.Result.WallSeconds); });
    Add("profiled time", [](auto &Run) {
      return Cell::seconds(Run.Samples / Run.SampleRate, Run.Samples);
    });
    Add("time in loops", [](auto &Run) {
      return Cell::share(Run.loopCoverage(false), Run.Samples);
    });
    Add("time in innermost loops", [](auto &Run) {
      return Cell::share(Run.loopCoverage(true), Run.Samples);
    });
    Add("compiler options score",
        [](auto &Run) { return Cell::share(Run.OptionsScore); });
    Add("array access efficiency",
        [](auto &Run) { return Cell::share(Run.ArrayAccessEfficiency); });
  }
  Add("loops in the machine code",
      [](auto &Run) { return Cell::count(Run.Loops.size()); });
  for (const std::string &Name : Categories)
    Add("time in the category '" + Name + "'", [&](auto &Run) {
      return Run.Categories.count(Name) ? Cell::share(Run.Categories.at(Name))
                                        : UnknownFigure;
    });
  for (const std::string &Name : WhatIfs)
    Add("modelled speedup with " + describeWhatIf(Name), [&](auto &Run) {
      return Run.Potentials.count(Name)
                 ? Cell::ratio(Run.Potentials.at(Name).Speedup)
                 : UnknownFigure;
    });
  return {"application",
          "Application",
          {{named("application", std::move(Metrics))},
           {named("builds", std::move(Builds))}}};
}

/// The CPU time in each run, and the speedup of each later one.
template <typename T>
static void addTimes(const Matched<T> &Row, std::vector<Cell> &Into) {
  for (const std::optional<T> &Own : Row.Runs)
    Into.push_back(Own ? Cell::seconds(Own->Seconds, Own->Samples)
                       : UnknownFigure);
  for (size_t Run = 1; Run < Row.Runs.size(); ++Run) {
    uint64_t Samples = std::min(Row.in(0).Samples, Row.in(Run).Samples);
    Into.push_back(
        Samples ? Cell::ratio(Row.in(0).Seconds / Row.in(Run).Seconds, Samples)
                : UnknownFigure);
  }
}

static Table startTable(const Comparison &Result, const char *Title,
                        const char *Key, const char *Note) {
  Table Made = {Title, Note, {Key}, {}};
  if (Result.isTimed()) {
    Made.Note +=
        std::string(" Times are CPU times, without called functions. ") +
        SampleMarks;
    addHeadings(Result, "time", Made);
    addHeadings(Result, "speedup", Made, 1);
  }
  return Made;
}

static Table functionTable(const Comparison &Result) {
  Table Functions =
      startTable(Result, "Functions", "function",
                 "Inlined code counts for the function that it came from.");
  addHeadings(Result, "loops", Functions);
  llvm::append_values(Functions.Headings, "only inlined in", "category");
  for (const MatchedFunction &Each : Result.Functions) {
    std::vector<Cell> &Row = Functions.Rows.emplace_back(1, Each.Function);
    if (Result.isTimed())
      addTimes(Each, Row);
    std::vector<std::string> Inlined;
    for (const auto &[Run, Own] : llvm::enumerate(Each.Runs)) {
      Row.push_back(Own ? Cell::count(Own->Loops) : UnknownFigure);
      if (Own && Own->IsInlined)
        Inlined.push_back(nameOf(Result, Run));
    }
    llvm::append_values(Row, llvm::join(Inlined, ", "), Each.Category);
  }
  return named("functions", std::move(Functions));
}

static Cell loopCell(const Comparison &Result, size_t Index) {
  return Cell::position(Result.Loops[Index].File, Result.Loops[Index].Line)
      .linked(loopPageId(Index));
}

static Table loopTable(const Comparison &Result) {
  Table Loops =
      startTable(Result, "Loops", "loop",
                 "Each row is a loop of the source, with all the copies that "
                 "the compiler made of it. If the builds spend a nest's time "
                 "in different loops of it, those share a row. 'Vector' is the "
                 "share of the work that vector instructions do. 'Cycles' is "
                 "the modelled time of one iteration of the source.");
  addHeadings(Result, "vector", Loops);
  addHeadings(Result, "cycles", Loops);
  Loops.Headings.emplace_back("function");
  for (const auto &[Index, Each] : llvm::enumerate(Result.Loops)) {
    std::vector<Cell> Row = {loopCell(Result, Index)}, Cycles;
    if (Result.isTimed())
      addTimes(Each, Row);
    for (size_t Run = 0; Run < Result.Runs.size(); ++Run) {
      const StaticLoop *Code = Result.codeOf(Each, Run);
      Row.push_back(
          Cell::share(Code ? Code->Work.VectorizationRatio : std::nullopt));
      Cycles.push_back(
          Cell::count(Code ? cyclesPerSourceIteration(*Code) : std::nullopt));
    }
    llvm::append_range(Row, Cycles);
    Row.emplace_back(Each.Function);
    Loops.Rows.push_back(std::move(Row));
  }
  return named("loops", std::move(Loops));
}

static std::string commandOf(const LoopDifference &Own) {
  return Own.Directive.empty()
             ? ""
             : quoteForShell({"loopsmith", "rewrite", Own.File});
}

static std::string adviseOn(const Comparison &Result,
                            const LoopDifference &Own) {
  std::string Lacks = nameOf(Result, Own.Lacks);
  if (!Own.IsMeasured)
    return Result.isTimed()
               ? "These runs do not show that this is faster."
               : "Only runs can show whether this is faster: compare two "
                 "folders of 'loopsmith analyze'.";
  if (!Own.Directive.empty())
    return formatv("To get this in '{0}', put '{1}' before {2}, and run:",
                   Lacks, Own.Directive, formatPosition(Own.File, Own.Line));
  return Own.Flags.empty()
             ? ""
             : formatv("To get this in '{0}', compile with:", Lacks).str();
}

static Item describeDifference(const Comparison &Result,
                               const LoopDifference &Own) {
  Item Made = {
      Own.Line ? Cell::position(Own.File, Own.Line).linked(loopPageId(Own.Loop))
               : loopCell(Result, Own.Loop),
      formatv("unlike '{0}', '{1}' {2}.", nameOf(Result, Own.Lacks),
              nameOf(Result, Own.Has), Own.Message),
      adviseOn(Result, Own)};
  if (Own.Speedup)
    Made.Text += formatv(Own.IsMeasured
                             ? " The loop was measured {0} as fast."
                             : " The model expects the loop to be {0} as fast.",
                         formatSpeedup(Own.Speedup));
  Made.Command = commandOf(Own) + Own.Flags;
  return Made;
}

static Table differenceTable(const Comparison &Result) {
  Table Made = {"What one build did that another did not",
                "The speedup is the loop's, from all that differs in it. A "
                "directive or flags are given only if the loop was measured "
                "faster.",
                {"loop", "has", "lacks", ">speedup", "basis", "what",
                 "import with", "at", "command"},
                {}};
  for (const LoopDifference &Each : Result.Differences)
    Made.Rows.push_back({loopCell(Result, Each.Loop), nameOf(Result, Each.Has),
                         nameOf(Result, Each.Lacks), Cell::ratio(Each.Speedup),
                         !Each.Speedup     ? ""
                         : Each.IsMeasured ? "measured"
                                           : "modelled",
                         Each.Message, Each.Directive + Each.Flags,
                         Each.Directive.empty()
                             ? Cell("")
                             : Cell::position(Each.File, Each.Line),
                         commandOf(Each)});
  return named("differences", std::move(Made));
}

static Table issueTable(const Comparison &Result) {
  Table Issues = {"Issues",
                  "The number of source loops that have each issue. If all "
                  "builds have it, its cause is likely in the source. "
                  "'loopsmith explain ISSUE' describes one.",
                  {"issue"},
                  {}};
  addHeadings(Result, "", Issues);
  llvm::append_values(Issues.Headings, ">in all", ">in some");
  for (const IssueCount &Each : Result.Issues) {
    std::vector<Cell> &Row = Issues.Rows.emplace_back(1, Each.Rule);
    for (unsigned Count : Each.ByRun)
      Row.push_back(Cell::count(Count));
    llvm::append_values(Row, Cell::count(Each.InAll), Cell::count(Each.InSome));
  }
  return named("issues", std::move(Issues));
}

static Page makeLoopPage(const Comparison &Result, size_t Index) {
  const MatchedLoop &Row = Result.Loops[Index];
  Page Made = {loopPageId(Index),
               loopCell(Result, Index).Text + " in " + Row.Function};
  ItemList Differences = {"Differences"};
  for (auto It = llvm::partition_point(
           Result.Differences, [&](auto &Each) { return Each.Loop < Index; });
       It != Result.Differences.end() && It->Loop == Index; ++It)
    Differences.Items.push_back(describeDifference(Result, *It));
  Made.add(std::move(Differences));
  for (const auto &[Number, Own] : llvm::enumerate(Result.Runs)) {
    Panel::Side Side = Number % 2 ? Panel::Right : Panel::Left;
    Table Facts = {nameOf(Result, Number), "", {}, {}};
    const StaticLoop *Code = Result.codeOf(Row, Number);
    if (!Code) {
      Made.add(Paragraph{"'" + Facts.Title + "' does not show this loop."},
               Side);
      continue;
    }
    const LoopInRun &Loop = *Row.Runs[Number];
    if (Result.isTimed())
      Facts.addFact("CPU time", Cell::seconds(Loop.Seconds, Loop.Samples));
    Facts.addFact("loops in the machine code",
                  Cell::count(Loop.Parts.size() + Loop.Absorbed.size()));
    Facts.addFact("vectorized", Cell::share(Code->Work.VectorizationRatio));
    Facts.addFact("vector use", Cell::share(Code->Work.VectorLengthUse));
    Facts.addFact("source iterations at once",
                  Cell::count(Code->SourceIterations));
    Facts.addFact("modelled cycles for one of those",
                  Cell::count(cyclesPerSourceIteration(*Code)));
    Made.add(std::move(Facts), Side);
    const SampleMap &Samples = Own.Run.Loops[Loop.Parts[0]].InstructionSamples;
    if (Result.isTimed())
      Made.add(listSource(*Code, Own.Run.Sources, Samples), Side);
    Made.add(listAssembly(*Code, Samples), Side);
    Made.add(listIssues(*Code), Side);
    Made.add(listRemarks(*Code), Side);
  }
  return Made;
}

static Chart functionChart(const Comparison &Result) {
  constexpr size_t Shown = 6, LongestName = 22;
  Chart Times = {"The hottest functions", Chart::Columns, "", "CPU seconds"};
  for (size_t Run = 0; Run < Result.Runs.size() && Result.isTimed(); ++Run) {
    Times.Series.push_back({nameOf(Result, Run)});
    for (const MatchedFunction &Each :
         ArrayRef(Result.Functions).take_front(Shown))
      Times.Series.back().Values.push_back(
          {0, Each.in(Run).Seconds, shorten(Each.Function, LongestName)});
  }
  return Times;
}

Document makeDocument(const Comparison &Result) {
  constexpr size_t ShownRows = 6, ShownDifferences = 4;
  size_t Count = Result.Runs.size();
  Table Functions = functionTable(Result), Loops = loopTable(Result),
        Issues = issueTable(Result);
  ItemList Differences = {
      "What one build did that another did not", {}, /*IsRanked=*/true};
  for (bool Measured : {true, false})
    for (const LoopDifference &Each : Result.Differences)
      if (Each.IsMeasured == Measured && (Measured || !Result.isTimed()) &&
          Differences.Items.size() < ShownDifferences)
        Differences.Items.push_back(describeDifference(Result, Each));
  Page Summary = {"summary", "Summary", {{runTable(Result)}}};
  for (size_t Index = 1; Index < Count; ++Index)
    Summary.add(Paragraph{describeVerdict(Result, Index)});
  Summary.addWarnings(Result.Warnings);
  if (Result.isTimed())
    Summary.add(Functions.excerpt(ShownRows, 2 * Count), Panel::Left);
  Table Hottest =
      Loops.excerpt(ShownRows, Result.isTimed() ? 3 * Count : 2 * Count + 1);
  Hottest.Note = std::string("'Vector' is the share of the work that vector "
                             "instructions do. ") +
                 (Result.isTimed() ? SampleMarks
                                   : "'Cycles' is the modelled time of one "
                                     "iteration of the source.");
  Summary.add(std::move(Hottest), Panel::Left);
  Table Commonest = Issues.excerpt(ShownRows);
  Commonest.Note = Issues.Note;
  Summary.add(std::move(Commonest), Panel::Left);
  Summary.add(std::move(Differences), Panel::Right);
  Summary.add(functionChart(Result), Panel::Right);

  Document Report = {
      "Comparison",
      llvm::join(
          llvm::map_range(Result.Runs, [](auto &Each) { return Each.Name; }),
          ", ")};
  Report.MainTable = "loops";
  Report.Pages = {std::move(Summary),
                  makeApplicationPage(Result),
                  {"functions", "Functions", {{std::move(Functions)}}},
                  {"loops", "Loops", {{std::move(Loops)}}},
                  {"differences", "Differences", {{differenceTable(Result)}}},
                  {"issues", "Issues", {{std::move(Issues)}}}};
  for (size_t Index = 0; Index < Result.Loops.size(); ++Index)
    Report.Details.emplace_back(
        [&Result, Index] { return makeLoopPage(Result, Index); });
  return Report;
}

} // namespace loopsmith

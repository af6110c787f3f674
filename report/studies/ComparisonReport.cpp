// Runs side by side. They are called A, B and so on.

#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/LoopCode.h"
#include "report/studies/StudyReports.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace loopsmith {

using llvm::formatv;

/// "A", "B", and so on.
static std::string letterOf(size_t Run) {
  constexpr size_t Letters = 26;
  return Run < Letters ? std::string(1, 'A' + Run) : std::to_string(Run + 1);
}

/// Adds a column of figures for each run from \p First on.
static void addHeadings(const Comparison &Result, const std::string &Name,
                        Table &Into, size_t First = 0) {
  for (size_t Run = First; Run < Result.Runs.size(); ++Run)
    Into.Headings.push_back(">" + letterOf(Run) +
                            (Name.empty() ? "" : " " + Name));
}

static std::string describeVerdict(const Comparison &Result, size_t Index) {
  const ComparedRun &Own = Result.Runs[Index];
  if (!Own.Gain)
    return "";
  std::string Figure =
      formatInterval(Own.Gain) +
      (Own.Gain->Pairs ? ", with the 99% interval of the runs."
                       : ", with an allowance for noise; two series of "
                         "'loopsmith stability' narrow it.");
  StringRef Verdict = Own.verdict();
  return formatv("{0} is {1} A. Its speedup is {2}", letterOf(Index),
                 Verdict == "same" ? "within the noise of"
                                   : Verdict.str() + " than",
                 Figure);
}

static Table runTable(const Comparison &Result) {
  Table Runs = {Result.isTimed() ? "Runs" : "Binaries",
                std::string("'Matched' is the share of the user's ") +
                    (Result.isTimed() ? "loop time" : "loops") +
                    " that all the others have too.",
                {"run", "name", ">matched", ">vectorized", "compiler"},
                {}};
  if (Result.isTimed())
    Runs.Headings.insert(Runs.Headings.begin() + 2, {">time", ">speedup"});
  for (const auto &[Index, Own] : llvm::enumerate(Result.Runs)) {
    std::vector<Cell> Row = {
        letterOf(Index), Own.Name, Cell::share(Own.MatchedShare),
        Cell::share(Own.Vectorization),
        StringRef(Own.Unit.Producer).split(" (").first.split(" -").first.str()};
    StringRef Verdict = Own.verdict();
    if (Result.isTimed())
      Row.insert(Row.begin() + 2,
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
  Table Metrics = {"Whole program", "", {"metric"}, {}};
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
    Builds.Rows.push_back({letterOf(Index), describeCommand(Own.Run),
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
  Add("machine loops", [](auto &Run) { return Cell::count(Run.Loops.size()); });
  for (const std::string &Name : Categories)
    Add("category " + Name, [&](auto &Run) {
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
    Made.Note += " Times are CPU times (~ under 300 samples, ? under 100).";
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
        Inlined.push_back(letterOf(Run));
    }
    llvm::append_values(Row, llvm::join(Inlined, " "), Each.Category);
  }
  return named("functions", std::move(Functions));
}

static Cell loopCell(const Comparison &Result, size_t Index) {
  return Cell::position(Result.Loops[Index].File, Result.Loops[Index].Line)
      .linked(loopPageId(Index));
}

static Table loopTable(const Comparison &Result) {
  Table Loops = startTable(Result, "Loops", "loop",
                           "Source loops, with all their versions and copies. "
                           "Cycles are those of a source iteration, modelled.");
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

static Item describeDifference(const Comparison &Result,
                               const LoopDifference &Own) {
  Item Made = {loopCell(Result, Own.Loop),
               formatv("unlike {0}, {1} {2}.", letterOf(Own.Lacks),
                       letterOf(Own.Has), Own.Message)};
  if (Own.Speedup)
    Made.Tags.push_back(formatv("{0} in the loop, {1}",
                                formatSpeedup(Own.Speedup),
                                Own.IsMeasured ? "measured" : "modelled"));
  Made.Command = Own.Directive.empty() ? Own.Flags : Own.Directive;
  if (!Own.Directive.empty())
    Made.Advice = formatv(
        "To have it in {0}, put this before {1} and run 'loopsmith rewrite'.",
        letterOf(Own.Lacks), formatPosition(Own.File, Own.Line));
  else if (!Own.Flags.empty())
    Made.Advice = formatv("To have it in {0}, compile with these flags.",
                          letterOf(Own.Lacks));
  return Made;
}

static Table differenceTable(const Comparison &Result) {
  Table Made = {"What one build did that another did not",
                "The speedup is the loop's, from all that differs in it.",
                {"loop", "has", "lacks", ">speedup", "basis", "what",
                 "import with", "at"},
                {}};
  for (const LoopDifference &Each : Result.Differences)
    Made.Rows.push_back({loopCell(Result, Each.Loop), letterOf(Each.Has),
                         letterOf(Each.Lacks), Cell::ratio(Each.Speedup),
                         !Each.Speedup     ? ""
                         : Each.IsMeasured ? "measured"
                                           : "modelled",
                         Each.Message, Each.Directive + Each.Flags,
                         Each.Directive.empty()
                             ? Cell("")
                             : Cell::position(Each.File, Each.Line)});
  return named("differences", std::move(Made));
}

static Table issueTable(const Comparison &Result) {
  Table Issues = {"Issues",
                  "Counts of source loops. An issue that all builds have lies "
                  "in the source.",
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
    Table Facts = {letterOf(Number) + ": " + Own.Name, "", {}, {}};
    const StaticLoop *Code = Result.codeOf(Row, Number);
    if (!Code) {
      Made.add(Paragraph{Facts.Title + " does not show this loop."}, Side);
      continue;
    }
    const LoopInRun &Loop = *Row.Runs[Number];
    if (Result.isTimed())
      Facts.addFact("CPU time", Cell::seconds(Loop.Seconds, Loop.Samples));
    Facts.addFact("machine loops",
                  Cell::count(Loop.Parts.size() + Loop.Absorbed.size()));
    Facts.addFact("vectorized", Cell::share(Code->Work.VectorizationRatio));
    Facts.addFact("vector use", Cell::share(Code->Work.VectorLengthUse));
    Facts.addFact("source iterations at once",
                  Cell::count(Code->SourceIterations));
    Facts.addFact("modelled cycles for one",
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
    Times.Series.push_back({letterOf(Run) + ": " + Result.Runs[Run].Name});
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
      if (Each.IsMeasured == Measured && (Each.Speedup || !Result.isTimed()) &&
          Differences.Items.size() < ShownDifferences)
        Differences.Items.push_back(describeDifference(Result, Each));
  Page Summary = {"summary", "Summary", {{runTable(Result)}}};
  for (size_t Index = 1; Index < Count; ++Index)
    Summary.add(Paragraph{describeVerdict(Result, Index)});
  Summary.addWarnings(Result.Warnings);
  if (Result.isTimed())
    Summary.add(Functions.excerpt(ShownRows, 2 * Count), Panel::Left);
  Summary.add(
      Loops.excerpt(ShownRows, Result.isTimed() ? 3 * Count : 2 * Count + 1),
      Panel::Left);
  Summary.add(Issues.excerpt(ShownRows), Panel::Left);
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

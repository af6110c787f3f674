// The HTML report of `optimize`.

#include "report/ChangeWords.h"
#include "report/Format.h"
#include "report/OptimizationReport.h"
#include "report/OptimizationWords.h"
#include "report/SettingsFile.h"
#include "report/ThreadWords.h"
#include "report/document/Formats.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/LoopCode.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

static Cell intervalCell(const std::optional<Speedup> &Gain) {
  Cell Made = Cell::ratio(Gain ? std::optional(Gain->Ratio) : std::nullopt);
  Made.Text = formatInterval(Gain);
  return Made;
}

static Cell verdictCell(const TriedCandidate &Each) {
  return Cell(describeFate(Each.Verdict) +
              (Each.Detail.empty() ? "" : ": " + Each.Detail))
      .toned(Each.Verdict == TriedCandidate::Kept ? "good"
             : Each.isRejected() && Each.Verdict != TriedCandidate::Pruned
                 ? "bad"
                 : "muted");
}

static Page makeCandidatesPage(const Optimization &Result) {
  Page Made = {"candidates", "Candidates"};
  Made.add(Paragraph{
      "A nest is a loop with the loops inside it, and @N names the loop on "
      "line N. 'The nest alone' is its speedup, timed inside the running "
      "program. 'Checks' counts how often it ran from the same state as the "
      "original and had its results compared. 'Whole runs' is the speedup of "
      "the whole program. 'Noise' compares the unchanged program with itself, "
      "and should be near 1. The ranges are 95% confidence intervals.",
      "muted"});
  for (const TriedNest &Nest : Result.Nests) {
    Table Tried = {placeOf(Nest),
                   "",
                   {"transformations", "verdict", ">the nest alone", ">checks",
                    ">whole runs", ">noise"},
                   {}};
    for (const TriedCandidate &Each : Nest.Candidates)
      Tried.Rows.push_back({Each.Transformations, verdictCell(Each),
                            Each.NestGain ? intervalCell(Each.NestGain)
                                          : Cell::ratio(Each.FirstRatio),
                            Cell::count(Each.Checks), intervalCell(Each.Gain),
                            intervalCell(Each.Control)});
    ItemList Untried = {"Not tried at " + placeOf(Nest)};
    for (const std::string &Note : Nest.Notes)
      Untried.Items.push_back({"", asSentence(Note)});
    Made.add(std::move(Tried));
    Made.add(std::move(Untried));
  }
  Table Others = {"Other remedies, each against the changes kept before it",
                  "The expected gain is the rule's estimate.",
                  {"solution", "change", "verdict", ">expected", ">whole runs",
                   ">noise", "impact"},
                  {}};
  for (const TriedChange &Each : Result.Changes)
    Others.Rows.push_back({Each.Solution, Each.Transformations,
                           verdictCell(Each), Cell::ratio(Each.Expected),
                           intervalCell(Each.Gain), intervalCell(Each.Control),
                           Each.Impact});
  Made.add(std::move(Others));
  return Made;
}

static Listing listPatch(const std::string &Title, StringRef Patch) {
  Listing Made = listText(Title, Patch);
  for (Listing::Line &Each : Made.Lines)
    Each.Tone = Each.Text[0] == '+'   ? "good"
                : Each.Text[0] == '-' ? "bad"
                : Each.Text[0] == '@' ? "muted"
                                      : nullptr;
  return Made;
}

/// Adds a page for each loop to \p Report.
static Table listLoops(const std::string &When, const PatchedLoops &Own,
                       Document &Report) {
  Table Loops = {
      "Innermost loops " + When,
      "A fallback is the original loop, which runs only where the new code "
      "cannot. 'Vectorized' is the share of the work that vector instructions "
      "do, and 'vector use' is how full the vector registers are. A FLOP is "
      "one floating-point operation. Cycles come from a model, with all data "
      "in the L1 cache.",
      {"loop", "role", ">vectorized", ">vector use", ">FLOP per cycle",
       ">FLOP per access"},
      {}};
  for (const StaticLoop &Loop : Own.Loops) {
    std::string Id = loopPageId(Report.Details.size());
    const Workload &Work = Loop.Work;
    Loops.Rows.push_back(
        {loopCell(Loop).linked(Id),
         Own.Fallbacks.count(&Loop - Own.Loops.data())
             ? Cell("fallback").toned("muted")
             : Cell("main"),
         Cell::share(Work.VectorizationRatio),
         Cell::share(Work.VectorLengthUse),
         Loop.Time ? Cell::count(Work.Flops / Loop.Time->Cycles)
                   : UnknownFigure,
         Cell::count(Work.Flops / (Work.Loads + Work.Stores))});
    Report.Details.emplace_back([&Loop, &Own, Id, When] {
      Page Made = {Id,
                   placeOf(Loop) + " in " + briefFunctionName(Loop.Function) +
                       ", " + When,
                   {{listIssues(Loop)},
                    {listSource(Loop, Own.Sources), Panel::Left},
                    {listAssembly(Loop), Panel::Right}}};
      addModel(Loop, std::nullopt, Made);
      return Made;
    });
  }
  return Loops;
}

/// Each explanation, and then its diff.
static void addChange(const Optimization &Result, size_t Index, Page &To) {
  const PatchChange &Own = Result.Fastest.Changes[Index];
  ItemList Why = {std::to_string(Index + 1) + ". " + Own.Title};
  for (const Section &Each : explain(Result, Own))
    Why.Items.push_back({Each.Title, llvm::join(Each.Paragraphs, " ")});
  To.add(std::move(Why));
  To.add(
      listPatch("The diff of change " + std::to_string(Index + 1), Own.Patch));
}

static Page makeSummaryPage(const Optimization &Result) {
  constexpr size_t MostLines = 4;
  Page Made = {
      "summary",
      "Summary",
      {{Paragraph{verdictOf(Result), Result.Total ? "good" : nullptr}}}};
  Made.add(Paragraph{budgetOf(Result), "muted"});
  if (Result.Total)
    Made.add(Paragraph{resultsOf(Result) + " " + checkOf(Result),
                       Result.Deviation > 0 ? "warn" : nullptr});
  if (Result.Total)
    Made.add(
        listText("Left out", llvm::join(leftOutOf(Result, MostLines), "\n")));
  Made.add(Paragraph{threadsOf(Result)});
  const PatchSeries &Series = Result.Fastest;
  if (!Series.Patch.empty())
    Made.add(Paragraph{"The patch is optimize.patch, in the folder above this "
                       "page. It adds or "
                       "removes " +
                       formatCount(Series.Lines, "line") +
                       ". The folder changes/ has it as commits for git am. " +
                       (Result.Smallest.Patch.empty()
                            ? ""
                            : smallestOf(Result) + " It is smallest.patch.")});
  ItemList Changes = {"What changed"};
  for (const PatchChange &Each : Series.Changes)
    Changes.Items.push_back({placeOf(Each), Each.Summary, fastPathOf(Each)});
  Made.add(std::move(Changes));
  Tiles Gains;
  for (const Share &Each : Result.Shares)
    Gains.push_back(
        {"From " + Each.Name, intervalCell(Each.Gain),
         Each.IsProjected ? "projected" : "measured on the whole run"});
  Made.add(std::move(Gains));
  Made.add(Paragraph{differencesOf(Result), "muted"});
  Made.addWarnings(Result.Warnings);
  Made.add(listText("Settings", renderSettingsFile(Result)));
  for (size_t Index = 0; Index < Series.Changes.size(); ++Index)
    addChange(Result, Index, Made);
  if (Result.Offer) {
    Made.add(Paragraph{offerOf(Result), "warn"});
    Made.add(listPatch("The patch that was not kept", Result.Offer->Patch));
  }
  return Made;
}

std::string renderOptimizationHtml(const Optimization &Result) {
  Document Report = {"Optimization", quoteForShell(Result.Command) +
                                         ", built with " + Result.BuildCommand};
  if (Result.SecondsBefore)
    Report.Neighbour = {"Original's profile", "index.html"};
  Page Loops = {"loops", "Before and after"};
  Loops.add(listLoops("before the patch", Result.Before, Report), Panel::Left);
  Loops.add(listLoops("after the patch", Result.After, Report), Panel::Right);
  Report.Pages = {
      makeSummaryPage(Result),
      std::move(Loops),
      makeCandidatesPage(Result),
      {"check",
       "Result check",
       {{Paragraph{inPlaceCheckOf(Result)}},
        {Paragraph{checkOf(Result)}},
        {listText("Lines left out", llvm::join(Result.LeftOut, "\n"))},
        {listText("Results that vary", llvm::join(Result.NoisyValues, "\n"))},
        {listText("Files compared", llvm::join(Result.ComparedFiles, "\n"))}}}};
  return renderHtml(Report);
}

} // namespace loopsmith

// The first screen of the HTML report, and the list of all that can be done.

#include "analysis/experiment/Checks.h"
#include "analysis/experiment/Shares.h"
#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"
#include "report/experiment/FindingReports.h"
#include "report/experiment/Pages.h"
#include "report/experiment/RunTables.h"
#include "report/experiment/TraceReport.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

static const char *toneOf(StringRef State) {
  return State == "good"   ? "good"
         : State == "warn" ? "warn"
         : State == "bad"  ? "bad"
                           : "muted";
}

static ItemList listChecks(std::string Title, ArrayRef<Check> Checks) {
  ItemList List = {std::move(Title)};
  for (const Check &Each : Checks)
    List.Items.push_back({Cell("").toned(toneOf(Each.State)),
                          asSentence(Each.Message), asSentence(Each.Advice)});
  return List;
}

static Cell placeCell(const Experiment &Run, const Finding &Found) {
  return Cell(placeOf(Run, Found))
      .linked(Found.Loop ? loopPageId(*Found.Loop) : "");
}

static Tile answerTrust(ArrayRef<Check> Checks, bool HasWarnings) {
  auto Count = [&](StringRef State) {
    return llvm::count_if(Checks,
                          [&](auto &Each) { return Each.State == State; });
  };
  // A fault of the build is there to be found; it does not spoil the
  // measurement.
  bool IsSpoilt = llvm::any_of(Checks, [](auto &Each) {
    return Each.State == "bad" &&
           (Each.Name == "complete" || Each.Name == "length");
  });
  return {"Can I trust this run?",
          IsSpoilt ? Cell("No").toned("bad")
          : Count("bad") + Count("warn") || HasWarnings
              ? Cell("With care").toned("warn")
              : Cell("Yes").toned("good"),
          llvm::formatv("{0} of {1} checks pass{2}", Count("good"),
                        Checks.size(), HasWarnings ? ", but see below" : "")};
}

static Tile answerWhere(const Experiment &Run) {
  Tile Answer = {"Where does the time go?", "Unknown", "there are no samples"};
  if (!Run.Samples)
    return Answer;
  constexpr double ManyCalls = 0.1;
  TimeSplit Split = splitTime(Run);
  Answer.Value = Cell(Split.Callees < ManyCalls
                          ? formatPercent(Split.Loops, 0) + " in loops"
                          : formatPercent(Split.Loops + Split.Callees, 0) +
                                " in loops and their calls")
                     .linked("loops");
  Answer.Detail = formatSeconds(Run.Result.WallSeconds) +
                  " elapsed: " + describeTimeSplit(Run);
  if (Run.Result.PeakMemoryBytes)
    Answer.Detail += ". Memory: " + describePeakMemory(Run);
  return Answer;
}

/// Advice on the whole build often has no figure, so the gain is that of the
/// first action that has one.
static void answerAction(const Experiment &Run,
                         ArrayRef<const Finding *> Actions, Tiles &Answers) {
  if (Actions.empty())
    return Answers.push_back({"What do I do first?", "Nothing stands out"});
  const Finding &First = *Actions[0];
  Cell Headline = placeCell(Run, First);
  if (Headline.Text.empty())
    Headline.Text = asSentence(llvm::join(llvm::split(First.Rule, '-'), " "))
                        .substr(0, First.Rule.size());
  Answers.push_back({"What do I do first?", Headline,
                     StringRef(First.Message).split(';').first.str()});
  const auto *Priced =
      llvm::find_if(Actions, [](auto *Each) { return Each->Speedup; });
  if (Priced == Actions.end())
    return Answers.push_back(
        {"What will it gain?", "Unknown", "only a new run can tell"});
  Answers.push_back(
      {"What will it gain?", Cell::ratio((*Priced)->Speedup),
       llvm::formatv("overall from action {0}, {1}",
                     Priced - Actions.begin() + 1, basisOf(Run, **Priced))});
}

static ItemList listActions(const Experiment &Run,
                            ArrayRef<const Finding *> Actions) {
  ItemList List = {"What to do", {}, /*IsRanked=*/true};
  for (const Finding *Found : Actions) {
    Item New = {placeCell(Run, *Found),
                asSentence(Found->Message),
                asSentence(Found->Advice),
                {Found->Rule},
                Found->Command};
    if (Found->Loop && Found->Coverage)
      New.Tags.push_back(formatPercent(Found->Coverage) + " of the time");
    if (Found->Speedup)
      New.Tags.push_back(formatSpeedup(Found->Speedup) + " overall, " +
                         basisOf(Run, *Found));
    else if (Found->Ceiling)
      New.Tags.push_back("no gain promised; ceiling " +
                         formatSpeedup(Found->Ceiling));
    for (const std::string &Each : describeDirectives(*Found))
      New.Advice += " " + asSentence(Each);
    List.Items.push_back(std::move(New));
  }
  return List;
}

static Table hottestFunctions(const RunIndex &Index) {
  constexpr size_t Shown = 5;
  Table Top = {"Where the time goes", "", {"function", ">own time"}, {}};
  for (size_t Number : Index.Functions.rankByOwnTime())
    if (const SourceFunction &Each = Index.Functions.all()[Number];
        Each.OwnSamples && Top.Rows.size() < Shown)
      Top.Rows.push_back(
          {Index.functionCell(Each.Module, Each.Name, !Each.Compiled),
           Cell::share(Each.OwnCoverage, Each.OwnSamples)});
  return Top;
}

Page makeSummaryPage(const RunIndex &Index) {
  constexpr size_t ShownActions = 5, ShownTrips = 12;
  const Experiment &Run = Index.Run;
  Page Summary = {"summary", "Summary"};
  if (!Run.wasSampled()) {
    Summary.add(Paragraph{"These are the runs of an instrumented file, which "
                          "have trips and cycles but no samples."});
    Summary.addWarnings(listWarnings(Run));
    Summary.add(tripTable(Run).excerpt(ShownTrips));
    return Summary;
  }
  std::vector<Check> Checks = checkRun(Run);
  std::vector<const Finding *> Actions = chooseActions(Run, ShownActions);
  Tiles Answers = {answerTrust(Checks, !Run.Warnings.empty()),
                   answerWhere(Run)};
  answerAction(Run, Actions, Answers);
  Summary.add(std::move(Answers));
  Summary.addWarnings(listWarnings(Run));
  Summary.add(listActions(Run, Actions), Panel::Left);
  Summary.add(hottestFunctions(Index), Panel::Right);
  Summary.add(listChecks("The run and the build", Checks), Panel::Right);
  Summary.add(listChecks("Can tuning loops pay?", checkStrategy(Run)),
              Panel::Right);
  return Summary;
}

Page makeActionsPage(const Experiment &Run) {
  constexpr size_t ListedActions = 20;
  Table Findings = {"All findings",
                    "In the order in which to act on them. The gain is what "
                    "the whole program can "
                    "expect from the directive or the setting. The ceiling is "
                    "its speedup if the "
                    "cause were gone, and is no promise.",
                    {"at", "rule", ">time", ">gain", "basis", "found", "advice",
                     "command", ">ceiling", "directive"},
                    {}};
  for (const Finding &Each : Run.Findings)
    Findings.Rows.push_back(
        {placeCell(Run, Each), Each.Rule, Cell::share(Each.Coverage),
         Cell::ratio(Each.Speedup), Each.Speedup ? basisOf(Run, Each) : "",
         asSentence(Each.Message), asSentence(Each.Advice), Each.Command,
         Cell::ratio(Each.Ceiling),
         llvm::join(describeDirectives(Each), "; ")});
  std::vector<const Finding *> First;
  for (const Finding &Each : ArrayRef(Run.Findings).take_front(ListedActions))
    First.push_back(&Each);
  return {
      "actions",
      "Actions",
      {{listActions(Run, First)}, {named("findings", std::move(Findings))}}};
}

} // namespace loopsmith

#include "assist/optimize/search/Changes.h"

#include "analysis/rules/Firing.h"
#include "assist/optimize/evaluate/Settings.h"
#include "assist/optimize/search/Observers.h"
#include "assist/optimize/search/SourceChanges.h"
#include "assist/transforms/RewriteUnit.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

static std::string describe(const Remedy &Asked) {
  std::vector<std::string> Words = Asked.Apply;
  llvm::append_range(Words, Asked.Flags);
  for (const auto &[Name, Value] : Asked.Environment)
    Words.push_back(Name + "=" + Value);
  return Words.empty() ? Asked.Solution : llvm::join(Words, " ");
}

namespace {

class AgendaMaker {
public:
  AgendaMaker(const Bench &Runner, ArrayRef<HotNest> Nests)
      : Runner(Runner), Nests(Nests) {
    Made.Orders.resize(Nests.size());
  }

  void add(const Finding &Item, const Remedy &Asked) {
    Proposal New{Asked, {}, {}};
    ArrayRef<std::string> Only = Runner.Options.Only;
    if (!Only.empty() && !llvm::is_contained(Only, Item.Rule) &&
        !llvm::is_contained(Only, Asked.Solution) &&
        !llvm::is_contained(Only, New.isSourceOnly() ? "source" : "settings"))
      return;
    std::string File = Item.File.empty() ? "" : canonicalPath(Item.File);
    bool IsAllowed = !Asked.MayRound || Runner.Options.Allowed;
    if (IsAllowed && New.isSourceOnly() && order(Item, File, Asked))
      return;
    Proposal &Own = find(std::move(New));
    if (!IsAllowed)
      Own.Log.Detail = "it can move floating-point results; give --tolerance";
    else if (!Asked.Apply.empty() &&
             Places.emplace(describe(Asked), File, Item.Line).second)
      addEdits(Own, File, Item.Line, Asked);
  }

  Agenda finish() {
    for (Proposal &Each : Made.Proposals)
      if (!Each.Edits.empty())
        Each.Log.Detail.clear();
    auto Rank = [](const Proposal &Each) {
      return std::tuple(!Each.isSourceOnly(), Each.What.Step == "bolt",
                        Each.What.Step == "pgo",
                        -Each.Log.Expected.value_or(1));
    };
    llvm::stable_sort(Made.Proposals,
                      [&](auto &A, auto &B) { return Rank(A) < Rank(B); });
    return std::move(Made);
  }

private:
  /// Nothing if the directives are not all for loops, or the nest lacks the
  /// loop.
  static std::optional<Chain> chainIn(const HotNest &Hot, unsigned Line,
                                      const Remedy &Asked) {
    ArrayRef<SourceLoop> Loops = Hot.Unit->loops();
    const SourceLoop *Loop = llvm::find_if(Loops, [&](const SourceLoop &Each) {
      return Each.Position.File == Hot.Loop.Position.File &&
             Each.Position.Line == Line;
    });
    if (Loop == Loops.end() ||
        (Asked.OnParent && Line == Hot.Loop.Position.Line))
      return std::nullopt;
    if (Asked.OnParent && Loop->Parent)
      Loop = &Loops[*Loop->Parent];
    Chain Steps;
    for (const std::string &Text : Asked.Apply) {
      auto What = llvm::expectedToOptional(parseDirective(Text));
      if (!What || llvm::errorToBool(checkName(*What)) ||
          !Request{*What, {}, {}}.isForLoops() || What->Name == "fuse")
        return std::nullopt;
      Steps.push_back({*What, {Loop->Position.Line, Loop->Position.Column}});
    }
    return Steps;
  }

  /// Returns whether the nests' search takes care of it.
  bool order(const Finding &Item, const std::string &File,
             const Remedy &Asked) {
    for (auto [Hot, Orders] : llvm::zip(Nests, Made.Orders)) {
      const SourceLoop &Loop = Hot.Loop;
      bool IsInside = Loop.Position.File == File &&
                      Loop.Position.Line <= Item.Line &&
                      Item.Line <= Loop.LastLine;
      bool IsInFunction =
          !Item.Loop && Loop.Position.File == File && Loop.Owner &&
          Hot.Unit->functions()[*Loop.Owner].Position.Line <= Item.Line &&
          Item.Line <= Loop.LastLine;
      if (File.empty() || IsInside || IsInFunction)
        Orders.Search.insert(Asked.Search.begin(), Asked.Search.end());
      if (auto Steps = IsInside && !Asked.Apply.empty()
                           ? chainIn(Hot, Item.Line, Asked)
                           : std::nullopt) {
        Orders.Given.push_back(std::move(*Steps));
        return true;
      }
    }
    return !Asked.Search.empty();
  }

  /// Gains at different places add up.
  Proposal &find(Proposal New) {
    New.Log.Transformations = describe(New.What);
    New.Log.Solution = New.What.Solution;
    New.Log.Impact = New.What.Impact;
    New.Log.EditsSource = !New.What.Apply.empty();
    New.Log.Expected = New.What.Speedup;
    for (Proposal &Old : Made.Proposals)
      if (Old.Log.Solution == New.Log.Solution &&
          Old.Log.Transformations == New.Log.Transformations) {
        Old.Log.Expected =
            Old.Log.EditsSource && Old.Log.Expected
                ? *Old.Log.Expected * New.Log.Expected.value_or(1)
                : std::max(Old.Log.Expected, New.Log.Expected);
        return Old;
      }
    return Made.Proposals.emplace_back(std::move(New));
  }

  void addEdits(Proposal &Own, const std::string &File, unsigned Line,
                const Remedy &Asked) {
    Expected<EditsByFile> Edits = rewriteAt(Runner, File, Line, Asked);
    if (Edits)
      Own.Edits.push_back(std::move(*Edits));
    else if (std::string Cause = toString(Edits.takeError());
             Own.Log.Detail.empty())
      Own.Log.Detail =
          Runner.Space.intoProject(Runner.Space.relative(File).value_or(File) +
                                   ":" + std::to_string(Line) + ": " + Cause);
  }

  const Bench &Runner;
  ArrayRef<HotNest> Nests;
  Agenda Made;
  std::set<std::tuple<std::string, std::string, unsigned>> Places;
};

} // namespace

Agenda makeAgenda(const Bench &Runner, const Experiment &Run,
                  ArrayRef<HotNest> Nests) {
  AgendaMaker Maker(Runner, Nests);
  for (const Remedy &Each :
       rules::findStandingRemedies(Run, *Runner.Options.Rules))
    Maker.add({}, Each);
  for (const Finding &Item : Run.Findings)
    for (const Remedy &Each : Item.Remedies)
      Maker.add(Item, Each);
  return Maker.finish();
}

/// Empty if \p Offered can be tried, as \p Into.
static std::string findObstacle(Evaluator &Eval, const Proposal &Offered,
                                Change &Into) {
  if (!Offered.Log.Detail.empty())
    return Offered.Log.Detail;
  const Builder &Builds = Eval.Runner.Builds;
  if (Error Failed =
          settingsFor(Offered.What, Builds.commands()).moveInto(Into.With))
    return toString(std::move(Failed));
  for (const auto &[Name, Value] : Into.With.Environment)
    if (getenv(Name.c_str()))
      return Name + " is set already";
  if (auto Observer =
          findObserver(Into.With, Builds.commands(), Eval.Runner.words()))
    return *Observer;
  EditsByFile Edits, Kept = Eval.best().edits();
  for (const EditsByFile &Each : Offered.Edits)
    mergeEdits(Edits, Each, Kept);
  if (!Edits.empty())
    Into.Parts.emplace_back(Offered.What.Solution, std::move(Edits));
  else if (!Offered.Edits.empty())
    return "a change that was kept has rewritten the same lines";
  return "";
}

Error tryProposal(Evaluator &Eval, Proposal &Offered) {
  constexpr double FewestRuns = 14;
  TriedChange &Log = Offered.Log;
  Change New{Log.Solution + ": " + Log.Transformations, Offered.What};
  Log.Detail = findObstacle(Eval, Offered, New);
  double Builds = !Offered.What.Step.empty()                      ? 2
                  : New.With.changesBuild() || !New.Parts.empty() ? 1
                                                                  : 0;
  Offered.LackedTime =
      Log.Detail.empty() &&
      Eval.spareSeconds() < Builds * Eval.Runner.Builds.fullSeconds() +
                                FewestRuns * Eval.best().Seconds;
  if (Offered.LackedTime)
    Log.Detail = "there was no time; raise --budget";
  if (!Log.Detail.empty()) {
    Log.Verdict = "not-tried";
    return Error::success();
  }
  Eval.Runner.Options.Progress("trying " + Log.Solution);
  return Eval.challenge(New, Log);
}

} // namespace loopsmith::assist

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
    bool IsSourceOnly = Asked.Flags.empty() && Asked.Environment.empty() &&
                        Asked.Compiler.empty() && Asked.Step.empty();
    ArrayRef<std::string> Only = Runner.Options.Only;
    if (!Only.empty() && !llvm::is_contained(Only, Item.Rule) &&
        !llvm::is_contained(Only, Asked.Solution) &&
        !llvm::is_contained(Only, IsSourceOnly ? "source" : "settings"))
      return;
    // Its rule knows that it gains nothing here.
    if (!Asked.Apply.empty() && Asked.Gain == 1)
      return;
    std::string File = Item.File.empty() ? "" : canonicalPath(Item.File);
    bool IsAllowed = !Asked.MayRound || Runner.Options.Allowed;
    if (IsAllowed && IsSourceOnly && order(Item, File, Asked))
      return;
    PlannedRemedy &Own = find(Asked);
    if (!IsAllowed)
      Own.Log.Detail = "it can move floating-point results; give --tolerance";
    else if (!Asked.Apply.empty() &&
             Places.emplace(describe(Asked), File, Item.Line).second)
      addEdits(Own, File, Item.Line, Asked);
  }

  Agenda finish() {
    bool Fuses = llvm::any_of(Made.Orders, [](const NestOrders &Each) {
      return Each.Search.count("all") || Each.Search.count(FuseCalls.Name);
    });
    for (auto [Hot, Orders] : llvm::zip(Nests, Made.Orders))
      if (Hot.CallsHotNests && Fuses)
        Orders.Search = {FuseCalls.Name, TimeTile.Name};
    for (PlannedRemedy &Each : Made.Remedies) {
      if (Each.Log.Detail.empty() || !Each.What.Parts.empty())
        Each.Log.Detail = findObstacle(Each.What);
      if (!Each.Log.Detail.empty())
        Each.Log.Verdict = TriedCandidate::NotTried;
    }
    return std::move(Made);
  }

private:
  /// Nothing if the directives are not all for loops, or the nest lacks the
  /// loop.
  static std::optional<std::vector<Step>>
  chainIn(const HotNest &Hot, unsigned Line, const Remedy &Asked) {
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
    std::vector<Step> Steps;
    for (const std::string &Text : Asked.Apply) {
      auto What = llvm::expectedToOptional(parseDirective(Text));
      if (!What || llvm::errorToBool(checkName(*What)) ||
          !Request{*What, {}, {}}.isForLoops() ||
          llvm::is_contained({Fuse.Name, HoistRegion.Name, MergeRegions.Name,
                              NoWait.Name, Serialize.Name},
                             What->Name))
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

  /// Empty if \p Offered can be tried. It then has its settings.
  std::string findObstacle(Change &Offered) const {
    ArrayRef<CompileCommand> Commands = Runner.Builds.commands();
    if (Error Failed =
            settingsFor(Offered.Origin, Commands).moveInto(Offered.With))
      return toString(std::move(Failed));
    for (const auto &[Name, Value] : Offered.With.Environment)
      if (getenv(Name.c_str()))
        return Name + " is set already";
    return findObserver(Offered.With, Commands, Runner.words()).value_or("");
  }

  /// Gains at different places add up.
  PlannedRemedy &find(const Remedy &Asked) {
    std::string Key = Asked.Solution + ": " + describe(Asked);
    for (PlannedRemedy &Old : Made.Remedies)
      if (Old.What.Key == Key) {
        Old.Log.Expected = Old.Log.EditsSource && Old.Log.Expected
                               ? *Old.Log.Expected * Asked.Speedup.value_or(1)
                               : std::max(Old.Log.Expected, Asked.Speedup);
        return Old;
      }
    PlannedRemedy &New =
        Made.Remedies.emplace_back(PlannedRemedy{{Key, Asked}, {}});
    New.Log.Transformations = describe(Asked);
    New.Log.Solution = Asked.Solution;
    New.Log.Impact = Asked.Impact;
    New.Log.EditsSource = !Asked.Apply.empty();
    New.Log.Expected = Asked.Speedup;
    return New;
  }

  /// Its edits at all places are tried together.
  void addEdits(PlannedRemedy &Own, const std::string &File, unsigned Line,
                const Remedy &Asked) {
    Expected<EditsByFile> Edits = rewriteAt(Runner, File, Line, Asked);
    if (Edits && Own.What.Parts.empty())
      Own.What.Parts.emplace_back(Asked.Solution, std::move(*Edits));
    else if (Edits)
      mergeEdits(Own.What.Parts[0].second, *Edits, {});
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

} // namespace loopsmith::assist

#include "analysis/rules/Promises.h"

#include "analysis/experiment/WholeProgram.h"
#include "analysis/rules/Firing.h"

namespace loopsmith::rules {

static bool editsSource(const Remedy &Own) {
  return !Own.Apply.empty() || !Own.Search.empty();
}

static bool mayGain(const Finding &Item, const Remedy &Own) {
  constexpr double LeastGain = 1.05;
  return !Item.Loop || Own.Gain.value_or(LeastGain) >= LeastGain;
}

namespace {

/// The time that the directives of one finding would save in some lines.
struct Saving {
  Finding *Item;
  unsigned FirstLine, LastLine;
  double Share;

  bool covers(const Finding &Other) const {
    return Other.File == Item->File && FirstLine <= Other.Line &&
           Other.Line <= LastLine;
  }
};

class Promiser {
public:
  Promiser(Experiment &Run, const DirectiveOracle &Try) : Run(Run), Try(Try) {}

  /// \p Causes are all of one place. Their remedies are tried best first, until
  /// one is accepted.
  void settle(ArrayRef<Finding *> Causes) {
    std::vector<std::pair<Finding *, const Remedy *>> Options;
    for (Finding *Item : Causes)
      for (const Remedy &Each : Item->Remedies)
        if (editsSource(Each) && isWorthTrying(*Item) && mayGain(*Item, Each))
          Options.emplace_back(Item, &Each);
    llvm::stable_sort(Options, [](auto &A, auto &B) {
      return std::pair(!A.second->MayRound, A.second->Gain) >
             std::pair(!B.second->MayRound, B.second->Gain);
    });
    auto Taken = llvm::find_if(
        Options, [&](auto &Each) { return take(*Each.first, *Each.second); });
    for (Finding *Item : Causes)
      if (Item->Directives.empty() && Item->Obstacle.empty())
        Item->Obstacle =
            llvm::none_of(Item->Remedies, editsSource)
                ? "Loopsmith has no transformation for this cause here"
            : !isWorthTrying(*Item)
                ? "none was tried, since the loop takes under 2% of the time"
            : llvm::none_of(Item->Remedies,
                            [&](auto &Each) {
                              return editsSource(Each) && mayGain(*Item, Each);
                            })
                ? "by the model, no transformation for this cause would gain "
                  "5% in this loop"
            : Taken != Options.end()
                ? "that of the finding [" + Taken->first->Rule +
                      "] changes this code first"
                : "no transformation for this cause fits the code here";
  }

  /// Of savings in the same lines only the largest counts, and its finding
  /// speaks for all those lines. Returns their sum.
  double resolveOverlaps() {
    llvm::stable_sort(Savings, [](auto &A, auto &B) {
      return std::pair(A.Share, A.Item->Coverage) >
             std::pair(B.Share, B.Item->Coverage);
    });
    std::vector<Saving> Taken;
    double Sum = 0;
    for (const Saving &Each : Savings)
      if (llvm::none_of(Taken, [&](const Saving &Other) {
            return Other.Item->File == Each.Item->File &&
                   Other.FirstLine <= Each.LastLine &&
                   Each.FirstLine <= Other.LastLine;
          })) {
        Taken.push_back(Each);
        Sum += Each.Share;
      }
    for (Finding &Item : Run.Findings)
      for (const Saving &Each : Taken)
        if (Item.Loop && Each.Item->Loop && Each.covers(Item) &&
            Item.Line != Each.Item->Line)
          yield(Item, *Each.Item);
    return Sum;
  }

private:
  bool isUnmeasured(const Finding &Item) const {
    return Item.Loop && Run.Loops[*Item.Loop].IsSourceOnly;
  }

  /// Each trial costs about as much as compiling the file.
  bool isWorthTrying(const Finding &Item) const {
    constexpr double LeastShare = 0.02;
    return !Item.Loop || isUnmeasured(Item) || Item.Coverage >= LeastShare;
  }

  void yield(Finding &Item, const Finding &Main) {
    Item.IsLesser = true;
    Item.Obstacle = "that of the finding at line " + std::to_string(Main.Line) +
                    " changes this code first";
    if (Item.Directives.empty())
      return;
    Item.Directives.clear();
    Item.Advice = OwnAdvice[&Item];
    Item.Speedup.reset();
    Item.NeedsReassociate = false;
  }

  /// Returns whether \p Item now has a directive.
  bool take(Finding &Item, const Remedy &Option) {
    DirectiveTrial Tried = Try(Item, Option);
    if (Tried.Directives.empty()) {
      if (Item.Obstacle.empty())
        Item.Obstacle = Tried.Obstacle;
      return false;
    }
    Item.Directives = std::move(Tried.Directives);
    Item.NeedsReassociate = Tried.Rounds;
    Item.Obstacle.clear();
    OwnAdvice[&Item] = Item.Advice;
    if (!Option.Advice.empty())
      Item.Advice = Option.Advice;
    bool Promises = !Tried.Rounds && Option.Gain && !isUnmeasured(Item);
    double Saved = Promises ? timeSaved(shareOf(Item, Tried), *Option.Gain) : 0;
    Savings.push_back({&Item, Tried.FirstLine, Tried.LastLine, Saved});
    if (Promises && !Item.Speedup)
      Item.Speedup = speedupFromSaving(Saved);
    // The directive does more than remove this one cause.
    if (Item.Speedup > Item.Ceiling)
      Item.Ceiling.reset();
    return true;
  }

  double shareOf(const Finding &Item, const DirectiveTrial &Tried) const {
    if (!Item.Loop)
      return *Item.Coverage;
    double Sum = 0;
    for (const MeasuredLoop &Each : Run.Loops)
      if (Each.Code.File == Item.File && Tried.FirstLine <= Each.Code.Line &&
          Each.Code.Line <= Tried.LastLine)
        Sum += Each.bodyCoverage();
    return std::min(Sum, 1.0);
  }

  Experiment &Run;
  const DirectiveOracle &Try;
  std::vector<Saving> Savings;
  /// What findings advised before they got a directive.
  std::map<const Finding *, std::string> OwnAdvice;
};

} // namespace

/// The environment's settings overlap in what they save, so the best counts.
static double savingOfEnvironment(const Experiment &Run, const RuleBase &Base) {
  double Most = 0;
  for (const Remedy &Each : findStandingRemedies(Run, Base))
    if (!Each.Environment.empty() && !Each.MayRound)
      Most = std::max(Most, timeSaved(1, Each.Speedup.value_or(1)));
  return Most;
}

void promiseDirectives(Experiment &Run, const RuleBase &Base,
                       const DirectiveOracle &Try) {
  // The findings of one loop compete for its directive. Any other has its own.
  std::map<std::tuple<StringRef, unsigned, StringRef>, std::vector<Finding *>>
      ByPlace;
  for (Finding &Item : Run.Findings)
    if (Item.Line)
      ByPlace[{Item.File, Item.Line, Item.Loop ? "" : StringRef(Item.Rule)}]
          .push_back(&Item);
  Promiser Own(Run, Try);
  for (const auto &[Place, Causes] : ByPlace)
    Own.settle(Causes);
  Run.ExpectedSpeedup = speedupFromSaving(
      std::min(Own.resolveOverlaps() + savingOfEnvironment(Run, Base), 0.99));
}

void promiseSettings(Finding &Item) {
  for (const Remedy &Each : Item.Remedies)
    if (!Item.Speedup && !editsSource(Each) && !Each.MayRound)
      Item.Speedup = Each.Speedup;
}

} // namespace loopsmith::rules

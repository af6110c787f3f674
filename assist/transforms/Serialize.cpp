// serialize: a team starts only if it has enough work.
//
//   #pragma omp parallel for          #pragma omp parallel for if(n >= 10000)
//   for (i = 0; i < n; i++) ...       for (i = 0; i < n; i++) ...

#include "assist/legality/Aliasing.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/ThreadWork.h"
#include "assist/transforms/Transformation.h"
#include <cmath>

namespace loopsmith::assist {

namespace {

class Serializing final : public Transformation {
public:
  explicit Serializing(int64_t Least) : Least(Least) {}

  Error check(Proof &In, const Node &Loop) override {
    const Region &Source = *In.Source;
    Team = &Loop;
    while (Team && llvm::none_of(Team->Code->Pragmas,
                                 [](auto &Own) { return Own.StartsTeam; }))
      Team = Team->Parent;
    if (!Team || Team->Code->Pragmas.size() != 1)
      return refuse(Rule::NothingToDo, "no 'parallel' directive of this "
                                       "procedure starts the loop's threads");
    if (Error Failed = restate(Team->Code->Pragmas[0]).moveInto(Mark))
      return Failed;
    if (llvm::any_of(Mark.Clauses,
                     [](const Clause &Each) { return Each.Name == "if"; }))
      return refuse(Rule::NothingToDo,
                    "'" + Mark.Text + "' has an 'if' clause already");
    // One thread must compute what several do: so all of the team's work is in
    // loops, and none of those depends on who runs an iteration.
    std::vector<const Node *> Loops;
    if (!findLoops(*Team, Loops))
      return refuse(
          Rule::ParallelLoop,
          "the team has code outside its shared loops, which each thread runs");
    for (const Node *Each : Loops) {
      const Pragma &Own = *worksharingOf(*Each->Code);
      if (Error Failed = requireNoHazard(In, *Each, Hazard::Reordering))
        return Failed;
      bool Rounds = false, Carries = false;
      forEachNode(*Each, [&](const Node &Inner) {
        for (const Access &What : Inner.Accesses) {
          const VariablePtr &Named = Source.Storages[What.Target].Named;
          if (!Named || !What.writes())
            continue;
          bool IsReduced = isListed(Source, Own, Clause::Reduction, *Named) ||
                           isListed(Source, Mark, Clause::Reduction, *Named);
          Rounds |= IsReduced && What.Has.isFloating();
          Carries |=
              !IsReduced &&
              isThreadPrivate(Source, statementsAround(Source, Inner),
                              *Named) &&
              (isListed(Source, Own, Clause::FirstPrivate, *Named) ||
               isListed(Source, Mark, Clause::FirstPrivate, *Named) ||
               Named->ThreadLocal ||
               (!Named->Is.Shape && readsIncomingValue(*Each, What.Target)));
        }
      });
      if (Carries || Own.find(Clause::Other) || Mark.find(Clause::Other))
        return refuse(Rule::ParallelLoop, "it may matter which thread runs an "
                                          "iteration of the loop on line " +
                                              Twine(Each->Line));
      if (Rounds && !In.Allows.Reassociate)
        return refuse(
            Rule::Dependence,
            "one thread would add the terms of its reduction in another order");
    }
    return Error::success();
  }

  void apply(Version &In, const Node &) override {
    NewCode Code(In, *Team->Code);
    WorkEstimate Work = estimateWork(In, *Team);
    ExprPtr Test = testOfWork(Code, Work, Least);
    Mark.Clauses.push_back(clauseOf(
        "if", Code.Language.print(Test ? *Test : *Code.Language.truth(false))));
    In.edit(*Team).Pragmas = {Mark};
    dropShorthands(In, Team->path());
    In.HasNewDirectives = true;
    Note = Test ? "threads start only if there is enough work"
                : "one thread does this work";
  }

private:
  static bool findLoops(const Node &Top, std::vector<const Node *> &Into) {
    if (worksharingOf(*Top.Code)) {
      Into.push_back(&Top);
      return Top.Code->Is == Stmt::Loop;
    }
    bool IsPlain =
        Top.Kind == Node::Scope || (Top.Code->Is == Stmt::Construct &&
                                    Top.Code->Pragmas[0].Is == Pragma::Block);
    return IsPlain && llvm::all_of(Top.body(), [&](const Node &Each) {
             return findLoops(Each, Into);
           });
  }

  int64_t Least;
  const Node *Team = nullptr;
  Pragma Mark;
};

} // namespace

/// For a team that usually has less work than its start costs.
static std::vector<Proposal> propose(const Proof &In, const Node &Loop,
                                     const RegionProfile &Seen) {
  constexpr double Gain = 2;
  const Pragma *Mark = worksharingOf(*Loop.Code);
  return proposeIf(Mark && Mark->StartsTeam && Seen.Threads > 1 &&
                       estimateWork(In, Loop)
                               .at(Seen.usualValues(*In.Source))
                               .value_or(HUGE_VAL) < UsualLeastWork,
                   Loop, {Serialize.Name, {}}, Gain);
}

const TransformationKind Serialize = {
    "serialize", "less overhead",
    [](const Directive &What) -> Expected<TransformationPtr> {
      constexpr int64_t Most = 1'000'000'000;
      Expected<int64_t> Least = factorOr(What, UsualLeastWork, Most);
      if (!Least)
        return Least.takeError();
      return std::make_unique<Serializing>(*Least);
    },
    propose};

} // namespace loopsmith::assist

// nowait: removes the barriers after a team's loops wherever no thread needs
// what another does there.
//
//   #pragma omp for              #pragma omp for schedule(static) nowait
//   for i: a[i] = ...;           for i: a[i] = ...;
//   #pragma omp for              #pragma omp for schedule(static)
//   for i: b[i] = a[i];          for i: b[i] = a[i];

#include "assist/legality/Aliasing.h"
#include "assist/legality/Barriers.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

namespace {

class BarrierRemoval final : public Transformation {
public:
  std::vector<Path> targets(const Proof &, LoopId) const override {
    return {Path()};
  }

  Error prepare(Version &In, Path &) override {
    std::vector<Path> Loops;
    forEachNode(In.top(), [&](const Node &Each) {
      if (const Pragma *Mark = worksharingOf(*Each.Code);
          Mark && !Mark->StartsTeam && !Mark->find(Clause::NoWait))
        Loops.push_back(Each.path());
    });
    std::optional<Refusal> First;
    unsigned Count = 0;
    for (const Path &Each : Loops) {
      Version Trial = In;
      if (Error Failed = remove(Trial, Trial.analysis().at(Each))) {
        if (Error Other =
                handleErrors(std::move(Failed), [&](const Refusal &Cause) {
                  if (!First)
                    First.emplace(Cause.Broken, Cause.Cause);
                }))
          return Other;
        continue;
      }
      In = std::move(Trial);
      ++Count;
    }
    if (!Count)
      return First
                 ? refuse(First->Broken, First->Cause)
                 : refuse(Rule::NothingToDo,
                          "no loop of this team ends in a barrier of its own");
    In.HasNewDirectives = true;
    Note = Count == 1 ? "a barrier removed that no access needs"
                      : std::to_string(Count) +
                            " barriers removed that no access needs";
    return Error::success();
  }
  Error check(Proof &, const Node &) override { return Error::success(); }
  void apply(Version &, const Node &) override {}

private:
  /// Whether \p Inner, or a block that ends with it, is the end of its team.
  static bool endsTeam(const Node &Inner) {
    const Node *Outer = Inner.Parent;
    if (!Outer || Outer->Blocks.size() != 1 || &Outer->body().back() != &Inner)
      return false;
    return Outer->Code->Is == Stmt::Construct
               ? Outer->Code->Pragmas[0].StartsTeam
               : Outer->Kind == Node::Scope && endsTeam(*Outer);
  }

  /// The same for the start of the block of \p Inner, and a barrier.
  static bool startsAfterBarrier(const Region &Source, const Node &First) {
    const Node &Outer = *First.Parent;
    return Outer.Code->Is != Stmt::Loop
               ? followsBarrier(Source, statementsAround(Source, First))
               : endsInBarrier(*Outer.body().back().Code) && !mayLeave(Outer) &&
                     followsBarrier(Source, statementsAround(Source, Outer));
  }

  /// The statements since the barrier before \p Loop must need nothing of those
  /// up to the barrier after it.
  static Error remove(Version &In, const Node &Loop) {
    const Region &Source = *In.Source;
    ArrayRef<Node> Block = Loop.Parent->Blocks[Loop.path().back().first].Nodes;
    const Node *Begin = &Loop, *End = &Loop + 1;
    while (Begin != Block.begin() && !endsInBarrier(*Begin[-1].Code))
      --Begin;
    while (End != Block.end() &&
           (End == &Loop + 1 || !endsInBarrier(*End[-1].Code)))
      ++End;
    bool IsClosed = End != &Loop + 1 && endsInBarrier(*End[-1].Code);
    if ((Begin == Block.begin() && !startsAfterBarrier(Source, *Begin)) ||
        !(IsClosed || endsTeam(End[-1])))
      return refuse(Rule::ParallelLoop,
                    "what runs before or after the loop on line " +
                        Twine(Loop.Line) + " is not all known");
    ArrayRef<Node> Before(Begin, &Loop + 1), After(&Loop + 1, End);
    if (Error Failed = After.empty()
                           ? Error::success()
                           : requireExactModel(
                                 In, llvm::to_vector(llvm::make_pointer_range(
                                         ArrayRef(Begin, End)))))
      return Failed;
    for (const Node &Each : After.empty() ? After : ArrayRef(Begin, End))
      if (const Pragma *Mark = worksharingOf(*Each.Code);
          Mark && !hasFixedChunk(*Mark))
        return refuse(Rule::ParallelLoop, "the chunk of '" + Mark->Text +
                                              "' (line " + Twine(Mark->Line) +
                                              ") may change");
    std::set<const Node *> Static;
    for (const Node &First : Before)
      for (const Node &Second : After)
        if (Error Failed = requireApart(In, First, Second, Static))
          return Failed;
    for (const Node &Each : ArrayRef(Begin, End)) {
      if (&Each != &Loop && !Static.count(&Each))
        continue;
      Expected<Pragma> Mark = restate(*worksharingOf(*Each.Code));
      if (!Mark)
        return Mark.takeError();
      // OpenMP promises the same shares only if the schedule is spelled out.
      if (Static.count(&Each) && !Mark->find(Clause::Schedule))
        Mark->Clauses.push_back(clauseOf("schedule", "static"));
      if (&Each == &Loop)
        Mark->Clauses.push_back(clauseOf("nowait", ""));
      In.edit(Each)
          .Pragmas[worksharingOf(*Each.Code) - Each.Code->Pragmas.data()] =
          std::move(*Mark);
      dropShorthands(In, Each.path());
    }
    return Error::success();
  }

  /// \p Static gets the loops that rely on each thread's keeping its share.
  static Error requireApart(Proof &In, const Node &First, const Node &Second,
                            std::set<const Node *> &Static) {
    std::vector<Site> Later = sharedSitesOf(In, Second);
    for (const Site &Own : sharedSitesOf(In, First))
      for (const Site &Other : Later) {
        if (Own.What.Target != Other.What.Target ||
            (!Own.What.writes() && !Other.What.writes()))
          continue;
        if (auto Found =
                findDependenceAcrossThreads(In, First, Own, Second, Other))
          return refuse(Rule::Dependence,
                        Found->describe(*In.Source) + " by another thread");
        if (haveSameShares(First, Second))
          Static.insert({&First, &Second});
      }
    return Error::success();
  }
};

} // namespace

const TransformationKind NoWait = {"nowait", "less waiting",
                                   createPlain<BarrierRemoval>, nullptr};

} // namespace loopsmith::assist

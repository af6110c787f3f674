// no_alias: tests that the arrays do not overlap, then tells the compiler so.
//
//   for i: a[i] = b[i];
//   if (a and b are disjoint) loop(restrict a, restrict b); else the original

#include "assist/legality/Aliasing.h"
#include "assist/legality/Overlap.h"
#include "assist/transforms/Transformation.h"
#include "assist/transforms/Vectorize.h"

namespace loopsmith::assist {

/// Compilers do not know that containers own their elements.
static bool leavesDoubt(const Proof &In) {
  std::vector<Site> Sites = sitesOf(In, In.top());
  for (const Site &A : Sites)
    for (const Site &B : Sites)
      if (A.What.writes() && A.What.Target != B.What.Target &&
          (In.Source->Storages[A.What.Target].isOwned() || In.Allows.Ignores) &&
          mayOverlap(*In.Source, A.What.Target, B.What.Target))
        return true;
  return !In.When.disjointRanges().empty() || !In.When.ProvedApart.empty() ||
         !In.When.AssumedApart.empty();
}

namespace {

class NoAliasing final : public Transformation {
public:
  /// It is for the whole version.
  std::vector<Path> targets(const Proof &, LoopId) const override {
    return {Path()};
  }

  Error check(Proof &In, const Node &Top) override {
    if (Error Failed = requireExactModel(In, Top))
      return Failed;
    if (!leavesDoubt(In))
      return refuse(Rule::NothingToDo,
                    "no two arrays of this loop can overlap, so there is "
                    "nothing to tell the compiler");
    return In.Source->HasRestrict ? Error::success() : findHints(In, Top);
  }

  void apply(Version &In, const Node &) override {
    In.Restrict = In.Source->HasRestrict;
    Note = In.Restrict ? "arrays marked as not overlapping"
                       : "inner loops marked as free of overlaps";
    for (const auto &[Loop, Hint] : Hints)
      attachHint(*In.Source, In.edit(*Loop), Hint);
  }

private:
  /// Without `restrict`, the next best is to say what follows from it. Fails if
  /// that is nothing.
  Error findHints(Proof &In, const Node &Top) {
    std::optional<Refusal> Last;
    forEachNode(Top, [&](const Node &Loop) {
      if (Loop.Kind != Node::Loop || !isInnermost(Loop))
        return;
      Expected<VectorHint> Hint = requireMarkable(In, Loop);
      if (!Hint)
        return handleAllErrors(Hint.takeError(), [&](const Refusal &Cause) {
          Last.emplace(Cause.Broken, Cause.Cause);
        });
      Hint->Optional = true;
      if (In.Source->Language.hint(*Hint).empty())
        Last.emplace(Rule::Dependence, "the compiler must keep the order of "
                                       "some accesses in the loop on line " +
                                           std::to_string(Loop.Line));
      else
        Hints.emplace_back(&Loop, *Hint);
    });
    if (!Hints.empty())
      return Error::success();
    return Last ? refuse(Last->Broken, Last->Cause)
                : refuse(Rule::NoSuchLoops,
                         "there is no loop with a counter here");
  }

  std::vector<std::pair<const Node *, VectorHint>> Hints;
};

} // namespace

const TransformationKind NoAlias = {
    "no_alias", "vector code", createPlain<NoAliasing>,
    [](const Proof &In, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.25;
      return proposeIf(!Loop.Parent->Parent, In.Source->root(),
                       {"no_alias", {}}, Gain);
    }};

} // namespace loopsmith::assist

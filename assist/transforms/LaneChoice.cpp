#include "assist/transforms/LaneChoice.h"

#include "assist/legality/Sites.h"
#include "assist/transforms/Staging.h"

#include <cmath>

namespace loopsmith::assist {

/// Whether an innermost \p Loop is likely to stay scalar, or to wait for its
/// own results.
static bool isChained(const Proof &In, const Node &Loop) {
  SymbolId Counter = Loop.Bounds.Counter;
  std::vector<Site> Sites = sitesInBody(In, Loop);
  for (const Site &Write : Sites)
    for (const Site &Read : Sites) {
      const Access &A = Write.What, &B = Read.What;
      if (!A.writes() || B.writes() || A.Target != B.Target ||
          !A.Has.isFloating())
        continue;
      bool Moves = llvm::any_of(A.Subscripts, [&](auto &Each) {
        return Each && Each->mentions(Counter);
      });
      if (Moves ? !(A.Subscripts == B.Subscripts)
                : &Read < &Write && A.Loops.empty() && !A.Whole)
        return true;
    }
  bool Calls = false;
  forEachExpr(*Loop.Code, [&](const Expr &Part) {
    Calls |=
        Part.Is == Expr::Call || (Part.Is == Expr::Intrinsic &&
                                  !Part.Elemental && Part.Operator != Op::None);
  });
  return Calls;
}

static std::vector<Proposal> withWidths(const Node &Loop, StringRef Name,
                                        ArrayRef<int64_t> Widths, double Trips,
                                        double Gain) {
  std::vector<Proposal> All;
  for (int64_t Width : Widths)
    if (Width <= Trips) {
      // The rest of the iterations gain nothing.
      double Covered = std::floor(Trips / Width) * Width / Trips;
      All.push_back({{{withNumbers(Name, Width), Loop.Code->Id}},
                     1 / (1 - Covered + Covered / Gain)});
    }
  return All;
}

std::vector<Proposal> proposeLanes(const Proof &In, const Node &Loop,
                                   const RegionProfile &Seen) {
  constexpr double Many = 1024, OfOuter = 2.2, OfInner = 1.25;
  constexpr unsigned Deepest = 3;
  if (!Loop.Fixed.empty() || Loop.Bounds.Step != 1 ||
      Loop.history().OverStrips || Loop.history().Unrolled)
    return {};
  double Trips =
      estimateTrips(Loop, Seen.usualValues(*In.Source)).value_or(Many);
  bool HasChain = false, IsHeavy = false, IsScattered = false, HasSum = false;
  unsigned Depth = 0;
  forEachNode(Loop, [&](const Node &Each) {
    if (Each.Kind != Node::Loop)
      return;
    Depth = std::max(Depth, depthOf(Each) - depthOf(Loop));
    HasChain |= &Each != &Loop && isInnermost(Each) && isChained(In, Each);
  });
  forEachExpr(*Loop.Code, [&](const Expr &Part) {
    IsHeavy |= Part.Has.Is == Type::Real &&
               (Part.is(Op::Divide) ||
                (Part.Is == Expr::Intrinsic && Part.Name.contains("sqrt")));
    IsScattered |= Part.Is == Expr::Intrinsic && Part.Name.contains("sqrt") &&
                   In.Source->Rules.ShortCircuits;
    HasSum |= Part.Is == Expr::Intrinsic && !Part.Elemental &&
              Part.Operator != Op::None;
  });
  int64_t Vector = In.Source->VectorBits / 64;
  if ((HasChain || HasSum) && Depth <= Deepest)
    return withWidths(
        Loop, Lanes.Name,
        {Vector,
         Trips < 8 * Vector ? std::max<int64_t>(Vector / 2, 2) : 4 * Vector,
         2 * Vector},
        Trips, OfOuter);
  for (const Site &Each : Depth ? std::vector<Site>() : sitesInBody(In, Loop))
    IsScattered |= llvm::is_contained(Each.What.Subscripts, std::nullopt) ||
                   (Each.What.Combines && Each.What.Has.isFloating());
  if (Depth || !IsHeavy || !IsScattered)
    return {};
  std::vector<Proposal> All =
      withWidths(Loop, Lanes.Name, {4 * Vector, Vector}, Trips, OfInner);
  if (std::vector<Proposal> First = IfConvert.Propose(In, Loop, Seen);
      !First.empty())
    for (Proposal &Each : All)
      Each.Steps.insert(Each.Steps.begin(), First[0].Steps[0]);
  return All;
}

std::vector<Proposal> proposeVectorMath(const Proof &In, const Node &Loop,
                                        const RegionProfile &Seen) {
  constexpr double Many = 1024, Gain = 2;
  bool Calls = false;
  forEachExpr(*Loop.Code,
              [&](const Expr &Part) { Calls |= isInexactFunction(Part); });
  if (!Calls || !Loop.Fixed.empty() || !isInnermost(Loop))
    return {};
  return withWidths(
      Loop, VectorMath.Name, {32, 8},
      estimateTrips(Loop, Seen.usualValues(*In.Source)).value_or(Many), Gain);
}

} // namespace loopsmith::assist

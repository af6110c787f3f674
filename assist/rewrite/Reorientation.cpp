// A loop belongs as far out as the dimensions that it moves through are slow. A
// loop that moves through none, such as one over time steps, stays where it is.

#include "assist/rewrite/Reorientation.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// The mean distance from the fastest dimension of the subscripts that \p Loop
/// moves, among the arrays that have several.
static std::optional<double> slownessOf(const Node &Loop) {
  double Sum = 0, Count = 0;
  forEachNode(Loop, [&](const Node &Each) {
    for (const Access &What : Each.Accesses) {
      std::vector<bool> Moves;
      // Constants pick components, or slices that are walked on their own.
      for (const auto &Subscript : llvm::reverse(What.Subscripts))
        if (!Subscript || !Subscript->asConstant())
          Moves.push_back(Subscript &&
                          Subscript->mentions(Loop.Bounds.Counter));
      if (auto Found = llvm::find(Moves, true);
          Found != Moves.end() && Moves.size() > 1) {
        Sum += double(Found - Moves.begin());
        ++Count;
      }
    }
  });
  return Count ? std::optional(Sum / Count) : std::nullopt;
}

/// \p Root and the loops that each are the only one directly in the one before.
static std::vector<const Node *> chainOf(const Node &Root) {
  std::vector<const Node *> Chain;
  auto IsLoop = [](const Node &Each) { return Each.Kind == Node::Loop; };
  for (const Node *Loop = &Root; IsLoop(*Loop) && slownessOf(*Loop);) {
    Chain.push_back(Loop);
    if (llvm::count_if(Loop->body(), IsLoop) != 1)
      break;
    Loop = &*llvm::find_if(Loop->body(), IsLoop);
  }
  return Chain;
}

/// Absent unless the outermost of \p Chain would move.
static std::optional<Directive> bestOrderOf(const Region &Source,
                                            std::vector<const Node *> Chain) {
  const Node *Root = Chain.front();
  llvm::stable_sort(Chain, [](const Node *A, const Node *B) {
    return slownessOf(*A) > slownessOf(*B);
  });
  if (Chain.front() == Root)
    return std::nullopt;
  Directive Order{"interchange", {}};
  for (const Node *Loop : Chain)
    Order.Arguments.push_back({Source.counterName(*Loop), "", {}});
  return Order;
}

static bool holds(const SourceLoop &Loop, const SourcePosition &Place) {
  return Loop.Position.File == Place.File &&
         LineRange{Loop.Position.Line, Loop.LastLine}.contains(Place.Line);
}

void reorientLoops(const SourceUnit &Unit,
                   llvm::function_ref<bool(const SourceLoop &)> IsChanged,
                   std::vector<Request> &Requests,
                   std::vector<Diagnostic> &Warnings) {
  ArrayRef<SourceLoop> Loops = Unit.loops();
  for (auto [Index, Each] : llvm::enumerate(Loops)) {
    const SourceLoop &Loop = Each;
    auto Covers = [&](const Request &Asked) {
      if (Asked.isForDeclarations())
        return false;
      if (!Asked.Loop)
        return Asked.Function == Loop.Owner || holds(Loop, Asked.Subject);
      const SourceLoop &Other = Loops[*Asked.Loop];
      return holds(Loop, Other.Position) || holds(Other, Loop.Position) ||
             (Asked.What.Name == "fuse" && Other.Owner == Loop.Owner);
    };
    if (!IsChanged(Loop) || llvm::any_of(Requests, Covers))
      continue;
    auto Source =
        llvm::expectedToOptional(Unit.regionAt({RegionChoice::Loops, Index}));
    if (!Source)
      continue;
    std::optional<Diagnostic> Refusal;
    for (std::vector<const Node *> Chain = chainOf((*Source)->region().root());
         Chain.size() > 1; Chain.pop_back()) {
      std::optional<Directive> Order = bestOrderOf((*Source)->region(), Chain);
      if (!Order)
        break;
      Request Asked{*Order, Loop.Position, Loop.Position, Index};
      std::optional<Diagnostic> Own = rewriteUnit(Unit, Asked, {})[0].Refusal;
      if (!Own) {
        Requests.push_back(Asked);
        break;
      }
      Refusal = Refusal ? Refusal : Own;
    }
    if (Refusal)
      Warnings.push_back(
          {Refusal->Position,
           "this loop runs against the new layout, but " + Refusal->Cause});
  }
}

} // namespace loopsmith::assist

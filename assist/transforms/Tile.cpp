// strip_mine(64): a loop over strips of 64 iterations, around a loop within
// one. tile(32,32): that for each of several loops, with the strip loops
// outermost. With no sizes, the two outer loops are tiled.
// tile_inner(32): the innermost loop in strips, with the strip loop outermost.

#include "assist/nest/Aliasing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Reordering.h"
#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace loopsmith::assist {

constexpr int64_t LargestTile = 1 << 20;
constexpr size_t MostTiledLoops = 6;
/// Three tiles of doubles, this long on each side, fit a 32 KB cache.
constexpr int64_t DefaultTile = 32;

/// The greatest value of \p Limit in \p Loops, or the least if \p Sign is -1.
static Polynomial extremeOf(Polynomial Limit, int Sign,
                            ArrayRef<Node *> Loops) {
  for (const Node *Loop : llvm::reverse(Loops)) {
    const LoopControl &Control = Loop->Control;
    int64_t Factor =
        Limit.coefficient(Control.Counter).asConstant().value_or(0);
    const auto &Side = Factor * Sign > 0 ? Control.Upper : Control.Lower;
    if (Factor && !Side.empty())
      Limit = Limit.substitute(Control.Counter, Side.back());
  }
  return Limit;
}

/// Makes \p Loop the loop over strips. Its only node is the loop within one.
/// It is to move outside \p Passed, so in a triangular nest the strips cover
/// what any iteration of those needs, and each stops at the triangle's edge.
static Error makeStrips(Version &In, Node &Loop, int64_t Size,
                        ArrayRef<Node *> Passed) {
  if (Error Failed = requireExactLimits(In, Loop))
    return Failed;
  if (Error Failed = requireSameFinalCounters(In, Loop))
    return Failed;
  if (Error Failed = requireShortStep(Loop, Size))
    return Failed;
  SymbolId Strips = *In.Source->Symbols[Loop.Control.Counter].TileCounter;
  if (Loop.Mentions.count(Strips) || !Loop.Control.Start)
    return refuse("fixed-loop", "the loop on line " + Twine(Loop.Line) +
                                    " has new limits already");
  Node Inner = Loop;
  Inner.Before.clear();
  Polynomial First = Polynomial::symbol(Strips);
  LoopControl &Control = Loop.Control;
  for (Polynomial &Limit : Control.farLimits())
    Limit = extremeOf(Limit, Control.direction(), Passed);
  // With a longer step, the strips must start where the iterations do.
  if (std::abs(Control.Step) == 1)
    for (Polynomial &Limit : Control.nearLimits())
      Limit = extremeOf(Limit, -Control.direction(), Passed);
  if (Error Failed = requireExactLimits(In, Loop))
    return Failed;
  Control.Restated |= Control.Lower != Inner.Control.Lower ||
                      Control.Upper != Inner.Control.Upper;
  if (Inner.Control.nearLimits() == Control.nearLimits())
    Inner.Control.nearLimits().clear();
  Inner.Control.nearLimits().push_back(First);
  Inner.Control.farLimits().push_back(First + (Size - 1) * Inner.Control.Step);
  respellHead(In, Inner);

  Loop.After.clear();
  Loop.Accesses.clear();
  Loop.Control.Counter = Strips;
  Loop.Control.Step *= Size;
  // Later directives are for the loop that has the user's variable.
  Loop.Control.Column = 0;
  Loop.Control.Absorbed.clear();
  Loop.Blocks[0] = {};
  Loop.Blocks[0].Rearranged = true;
  Loop.body().push_back(std::move(Inner));
  respellHead(In, Loop);
  return Error::success();
}

/// The target and the loops under it: \p Depth of them, or as many as there are
/// if it is not \p Exact.
static Expected<Band> findBand(Version &In, const Step &Request, size_t Depth,
                               bool Exact) {
  std::vector<Node *> Targets = Request.findTargets(In);
  if (Targets.empty())
    return noTarget();
  if (Error Failed = requireNoHazard(In, In.Top, Hazard::Copying))
    return Failed;
  Band Deepest;
  for (Node *Top : Targets) {
    if (Error Failed = requireMovable(*Top))
      return Failed;
    Band Loops = {Top};
    auto IsLoop = [](const Node &Each) { return Each.Kind == Node::Loop; };
    // Of several, the last is the one that distribution leaves the work in.
    while (Loops.size() < Depth && llvm::any_of(Loops.back()->body(), IsLoop))
      Loops.push_back(
          &*llvm::find_if(llvm::reverse(Loops.back()->body()), IsLoop));
    if (Loops.size() > Deepest.size())
      Deepest = Loops;
  }
  if (!Exact || Deepest.size() == Depth)
    return Deepest;
  return refuse("no-such-loops",
                "there are not " + Twine(Depth) +
                    " counted loops here, one directly inside the other");
}

static Expected<std::vector<int64_t>> sizesOf(const Step &Request,
                                              size_t MostLoops) {
  if (Request.What.Arguments.empty() && Request.What.Name != "strip_mine")
    return std::vector<int64_t>(std::min<size_t>(MostLoops, 2), DefaultTile);
  return Request.factors(MostLoops, LargestTile);
}

static Error tileLoops(Version &In, const Step &Request, size_t MostLoops) {
  Expected<std::vector<int64_t>> Sizes = sizesOf(Request, MostLoops);
  if (!Sizes)
    return Sizes.takeError();
  Expected<Band> Loops =
      findBand(In, Request, Sizes->size(), !Request.What.Arguments.empty());
  if (!Loops)
    return Loops.takeError();
  Sizes->resize(Loops->size());
  std::vector<std::string> Parts;
  std::vector<size_t> Places;
  for (auto [Level, Loop] : llvm::enumerate(*Loops)) {
    Parts.push_back(In.Source->counterName(*Loop) + " by " +
                    std::to_string((*Sizes)[Level]));
    if (Level > 0)
      Places.push_back(Loop - (*Loops)[Level - 1]->body().data());
  }
  In.Notes.push_back("tiled " + llvm::join(Parts, ", "));

  Band Tiled, Within;
  std::vector<unsigned> Order(2 * Sizes->size());
  for (auto [Level, Size] : llvm::enumerate(*Sizes)) {
    Node &Loop =
        Level ? Tiled.back()->body()[Places[Level - 1]] : *Loops->front();
    if (Error Failed = makeStrips(In, Loop, Size, Within))
      return Failed;
    llvm::append_values(Tiled, &Loop, &Loop.body().front());
    Within.push_back(Tiled.back());
    Order[Level] = 2 * Level;
    Order[Sizes->size() + Level] = 2 * Level + 1;
  }
  return Sizes->size() == 1 ? Error::success() : reorderLoops(In, Tiled, Order);
}

Error stripMine(Version &In, const Step &Request) {
  return tileLoops(In, Request, 1);
}

Error tileInner(Version &In, const Step &Request) {
  Expected<std::vector<int64_t>> Sizes = sizesOf(Request, 1);
  if (!Sizes)
    return Sizes.takeError();
  Expected<Band> Loops = findBand(In, Request, SIZE_MAX, /*Exact=*/false);
  if (!Loops)
    return Loops.takeError();
  Node &Inner = *Loops->back();
  In.Notes.push_back("tiled " + In.Source->counterName(Inner) + " by " +
                     std::to_string(Sizes->front()));
  if (Error Failed =
          makeStrips(In, Inner, Sizes->front(), ArrayRef(*Loops).drop_back()))
    return Failed;
  std::vector<unsigned> Order(Loops->size());
  std::iota(Order.begin() + 1, Order.end(), 0);
  Order[0] = Order.size() - 1;
  return Order.size() == 1 ? Error::success() : reorderLoops(In, *Loops, Order);
}

Error tile(Version &In, const Step &Request) {
  return tileLoops(In, Request, MostTiledLoops);
}

} // namespace loopsmith::assist

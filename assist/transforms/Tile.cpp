// strip_mine(64): a loop over strips of 64 iterations, around a loop within
// one. tile(32,32): that for each of several loops, with the strip loops
// outermost. With no sizes, the two outer loops are tiled.
// tile_inner(32): the innermost loop in strips, with the strip loop outermost.
//
//   for i: for j: S(i, j);
//   for i_tile += 32: for j_tile += 32: for i in its strip: for j in its: S(i,
//   j);

#include "assist/legality/Aliasing.h"
#include "assist/transforms/Blocking.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Permutation.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace loopsmith::assist {

constexpr int64_t LargestTile = 1 << 20;
constexpr size_t MostTiledLoops = 6;
/// Three tiles of doubles, this long on each side, fit a 32 KB cache.
constexpr int64_t DefaultTile = 32;

/// The greatest value of \p Limit in \p Loops, or the least if \p Sign is -1.
static Polynomial extremeOf(Polynomial Limit, int Sign,
                            ArrayRef<LoopBounds> Loops) {
  for (const LoopBounds &Loop : llvm::reverse(Loops)) {
    int64_t Factor = Limit.coefficient(Loop.Counter).asConstant().value_or(0);
    const auto &Side = Factor * Sign > 0 ? Loop.Upper : Loop.Lower;
    if (Factor && !Side.empty())
      Limit = Limit.substitute(Loop.Counter, Side.back());
  }
  return Limit;
}

namespace {

/// Makes a loop the loop over strips, whose only statement is the loop within
/// one. It is to move outside Passed, so in a triangular nest the strips cover
/// what any iteration of those needs, and each stops at the triangle's edge.
class StripMining final : public Transformation {
public:
  StripMining(int64_t Size, std::vector<LoopBounds> Passed)
      : Size(Size), Passed(std::move(Passed)) {}

  Error check(Proof &In, const Node &Loop) override {
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    if (Error Failed = requireSameFinalCounters(In, Loop, Loop))
      return Failed;
    if (Error Failed = requireShortStep(Loop, Size))
      return Failed;
    const LoopId &Id = Loop.Code->Id;
    bool HasStrips = !Loop.Bounds.Start || Loop.history().OverStrips;
    for (const Node *Outer = Loop.Parent; Outer; Outer = Outer->Parent)
      HasStrips |=
          Outer->history().OverStrips && Outer->Code->Id == stripsOf(Id);
    if (HasStrips)
      return refuse(Rule::FixedLoop, "the loop on line " + Twine(Loop.Line) +
                                         " has new limits already");
    Strips = Loop.Bounds;
    for (Polynomial &Limit : Strips.farLimits())
      Limit = extremeOf(Limit, Strips.direction(), Passed);
    // With a longer step, the strips must start where the iterations do.
    if (std::abs(Strips.Step) == 1)
      for (Polynomial &Limit : Strips.nearLimits())
        Limit = extremeOf(Limit, -Strips.direction(), Passed);
    return requireSteadyLimits(In, Strips);
  }

  void apply(Version &In, const Node &Loop) override {
    const Region &Source = *In.Source;
    const Variable &Own = *Loop.Code->Head.Counter;
    VariablePtr Counter = In.counterNamed(
        StringRef(Source.counterName(Loop)).take_front(50).str() + "_tile",
        Own.Is.Bits, &Own);
    Polynomial First = Polynomial::symbol(Source.counterOf(Counter));
    Stmt Inner = *Loop.Code;
    Inner.Around.Before.clear();
    LoopBounds Within = Loop.Bounds;
    if (Within.nearLimits() == Strips.nearLimits())
      Within.nearLimits().clear();
    Within.nearLimits().push_back(First);
    Within.farLimits().push_back(First + (Size - 1) * Within.Step);
    setLimits(In, Inner, Within);
    Stmt &Outer = In.edit(Loop);
    llvm::erase_if(Inner.Pragmas, [](auto &Mark) { return Mark.SharesLoop; });
    llvm::erase_if(Outer.Pragmas, [](auto &Mark) { return !Mark.SharesLoop; });
    Outer.Around.After.clear();
    // Later directives are for the loop that has the user's variable.
    Outer.Id = stripsOf(Outer.Id);
    Outer.Head = {};
    Outer.Head.Counter = Counter;
    Outer.Head.Declares = Outer.Head.History.OverStrips = true;
    Outer.Head.History.Restated = Loop.history().Restated ||
                                  Strips.Lower != Loop.Bounds.Lower ||
                                  Strips.Upper != Loop.Bounds.Upper;
    Outer.Written = {};
    Outer.Blocks[0] = {};
    Outer.Blocks[0].Rearranged = true;
    Outer.body().push_back(std::move(Inner));
    Strips.Counter = *First.asSymbol();
    Strips.Step *= Size;
    setLimits(In, Outer, Strips);
  }

private:
  int64_t Size;
  std::vector<LoopBounds> Passed;
  LoopBounds Strips;
};

class Tiling final : public Permutation {
public:
  /// With \p Exact, there must be a loop for each size. With \p InnerOnly, the
  /// one size is for the innermost loop.
  Tiling(std::vector<int64_t> Sizes, bool Exact, bool InnerOnly)
      : Sizes(std::move(Sizes)), Exact(Exact), InnerOnly(InnerOnly) {}

  /// Of several copies, the one with the most loops in it.
  std::vector<Path> targets(const Proof &In, LoopId Loop) const override {
    std::vector<Path> All = copiesOf(In, Loop);
    if (All.empty())
      return All;
    return {*llvm::max_element(All, [&](const Path &A, const Path &B) {
      return bandFrom(In.analysis().at(A)).size() <
             bandFrom(In.analysis().at(B)).size();
    })};
  }

  Error prepare(Version &In, Path &Outer) override {
    if (Error Failed = requireNoHazard(In, In.top(), Hazard::Copying))
      return Failed;
    if (Error Failed = requireMovable(In.analysis().at(Outer)))
      return Failed;
    Band Loops = bandFrom(In.analysis().at(Outer));
    if (Exact && Loops.size() != Sizes.size())
      return refuse(Rule::NoSuchLoops,
                    "there are not " + Twine(Sizes.size()) +
                        " counted loops here, one directly inside the other");
    std::vector<std::string> Parts;
    std::vector<LoopBounds> Passed;
    std::vector<unsigned> Strips, Others;
    Path Where = Outer;
    for (auto [Level, Loop] : llvm::enumerate(Loops)) {
      if (Level > 0)
        Where.push_back(Loop->path().back());
      if (!InnerOnly || Loop == Loops.back()) {
        int64_t Size = Sizes[Strips.size()];
        Parts.push_back(In.Source->counterName(*Loop) + " by " +
                        std::to_string(Size));
        StripMining Change(Size, Passed);
        if (Error Failed = run(Change, In, Where))
          return Failed;
        Strips.push_back(Where.size() - Outer.size());
        Where = inside(Where, 0);
      }
      // The loop within the last strip of tile_inner stays innermost.
      if (InnerOnly && Loop == Loops.back())
        Where.pop_back();
      else
        Others.push_back(Where.size() - Outer.size());
      Passed.push_back(In.analysis().at(Where).Bounds);
    }
    Note = "tiled " + llvm::join(Parts, ", ");
    llvm::append_range(Strips, Others);
    return choose(In, Outer, Where, std::move(Strips));
  }

private:
  Band bandFrom(const Node &Top) const {
    Band Loops = {&Top};
    // Of several, the last is the one that distribution leaves the work in.
    while ((InnerOnly || Loops.size() < Sizes.size()) &&
           !innerLoops(*Loops.back()).empty())
      Loops.push_back(innerLoops(*Loops.back()).back());
    return Loops;
  }

  std::vector<int64_t> Sizes;
  bool Exact, InnerOnly;
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  bool InnerOnly = What.Name == TileInner.Name;
  size_t Most = What.Name == Tile.Name ? MostTiledLoops : 1;
  if (What.Arguments.empty() && What.Name != StripMine.Name)
    return std::make_unique<Tiling>(
        std::vector<int64_t>(std::min<size_t>(Most, 2), DefaultTile), false,
        InnerOnly);
  Expected<std::vector<int64_t>> Sizes = factorsOf(What, Most, LargestTile);
  if (!Sizes)
    return Sizes.takeError();
  return std::make_unique<Tiling>(std::move(*Sizes), !InnerOnly, InnerOnly);
}

const TransformationKind StripMine = {"strip_mine", "locality", create,
                                      nullptr};

const TransformationKind Tile = {"tile", "locality", create, proposeTiles};

const TransformationKind TileInner = {"tile_inner", "locality", create,
                                      proposeInnerTiles};

} // namespace loopsmith::assist

// In `c[i][j] += a[i][k] * b[k][j]` with j innermost, jamming i by 4 and k by 4
// leaves 16 elements of a in registers, and 16 updates then need 8 loads and 4
// stores, not 32 and 16. The jam model counts just that, for each pair of
// factors; the tile model counts the bytes between two uses of an element.

#include "assist/transforms/Blocking.h"

#include "assist/legality/Sites.h"
#include "assist/transforms/LoopOrders.h"

#include "llvm/Support/MathExtras.h"

#include <cmath>

namespace loopsmith::assist {

constexpr int64_t Factors[] = {1, 2, 4, 8};
constexpr size_t MostJams = 4, MostStatements = 96;
/// In the time of one load from L1. What the two inner loops both walk comes
/// from further away, and a sum waits for the addition before it.
constexpr double StoreCost = 2, FarLoadCost = 3, SumLatency = 8;
/// A jam must bring the modelled cost down to this share.
constexpr double WorthwhileCost = 0.9;

namespace {

struct Element {
  StorageId Target;
  SubscriptList Subscripts;
  unsigned Bytes;
  bool IsWritten;

  bool movesWith(const Node &Loop) const {
    return llvm::any_of(Subscripts, [&](auto &Each) {
      return !Each || Each->mentions(Loop.Bounds.Counter);
    });
  }
  bool isSame(const Element &Other) const {
    return Target == Other.Target && Subscripts == Other.Subscripts;
  }
};

/// The factors of the loops around the innermost, the nearest first.
using Jam = std::array<int64_t, 2>;

} // namespace

static void addElement(std::vector<Element> &All, Element New) {
  auto Known = llvm::find_if(All, [&](auto &Old) { return Old.isSame(New); });
  if (Known == All.end())
    All.push_back(std::move(New));
  else
    Known->IsWritten |= New.IsWritten;
}

/// A scalar counts if it carries a sum through the loop.
static std::vector<Element> elementsOf(const Proof &In, const Node &Loop) {
  std::vector<Element> All;
  for (const Site &Each : sitesOf(In, Loop))
    if (const Access &What = Each.What;
        !What.Subscripts.empty() || (What.Has.isFloating() && What.Combines))
      addElement(All, {What.Target, What.Subscripts,
                       std::max(What.Has.Bits / 8, 4U), What.writes()});
  return All;
}

static std::vector<Element> copiesOf(std::vector<Element> All, const Node &Loop,
                                     int64_t Factor) {
  SymbolId Counter = Loop.Bounds.Counter;
  for (size_t Index = 0, Count = All.size(); Index < Count; ++Index)
    for (int64_t Copy = 1; Copy < Factor; ++Copy) {
      Element New = All[Index];
      for (std::optional<Polynomial> &Each : New.Subscripts)
        if (Each)
          Each = Each->substitute(Counter, Polynomial::symbol(Counter) +
                                               Copy * Loop.Bounds.Step);
      // Each copy gets a scalar of its own.
      if (New.Subscripts.empty())
        All.push_back(New);
      else
        addElement(All, std::move(New));
    }
  return All;
}

/// For one iteration of the source.
static double costOf(const Proof &In, const LoopPath &Path, Jam By) {
  constexpr double PointerRegisters = 12, Temporaries = 4, WideVector = 512;
  std::vector<Element> All = elementsOf(In, *Path.back());
  for (size_t Height = 1; Height < std::min<size_t>(Path.size(), 3); ++Height)
    All = copiesOf(std::move(All), *Path.rbegin()[Height], By[Height - 1]);
  double Traffic = 0, Held = 0, Sums = 0, Streams = 0;
  for (const Element &Each : All) {
    if (!Each.movesWith(*Path.back())) {
      ++Held;
      Sums += Each.IsWritten;
      continue;
    }
    ++Streams;
    Traffic += (Each.movesWith(*Path.rbegin()[1]) ? FarLoadCost : 1) +
               (Each.IsWritten ? StoreCost : 0);
  }
  double Registers = In.Source->VectorBits >= WideVector ? 32 : 16;
  Traffic += std::max(Held + Temporaries - Registers, 0.0) +
             std::max(Streams - PointerRegisters, 0.0);
  return Traffic / (By[0] * By[1]) + (Sums > 0 ? SumLatency / Sums : 0);
}

/// With their costs as shares of that without a jam, the least first.
static std::vector<std::pair<double, Jam>>
rankJams(const Proof &In, const LoopPath &Path, const SymbolValues &Values) {
  auto Fits = [&](size_t Height, int64_t Factor) {
    return Factor == 1 ||
           (Height < Path.size() &&
            estimateTrips(*Path.rbegin()[Height], Values).value_or(Factor) >=
                Factor);
  };
  size_t Statements = 0;
  forEachNode(*Path.back(),
              [&](const Node &Each) { Statements += Each.Kind != Node::Loop; });
  std::vector<std::pair<double, Jam>> Costs;
  double Plain = costOf(In, Path, {1, 1});
  for (int64_t Near : Factors)
    for (int64_t Far : Factors)
      if (Fits(1, Near) && Fits(2, Far) &&
          Statements * Near * Far <= MostStatements) {
        // Of two that cost nearly the same, the smaller comes first.
        constexpr double CostOfDoubling = 1.06;
        double Cost = costOf(In, Path, {Near, Far});
        if (Cost < WorthwhileCost * Plain)
          Costs.push_back(
              {Cost / Plain * std::pow(CostOfDoubling, std::log2(Near * Far)),
               {Near, Far}});
      }
  llvm::sort(Costs);
  return Costs;
}

static bool isUnrolledAlready(const LoopPath &Path) {
  return llvm::any_of(Path, [](const Node *Each) {
    const LoopHistory &Past = Each->history();
    return Past.Unrolled || !Past.Jams.empty() || Past.LeftoverOf;
  });
}

/// Only one of the two loops may be legal to jam, so each has its own best
/// factors too.
std::vector<Proposal> proposeJams(const Proof &In, const Node &Loop,
                                  const RegionProfile &Seen) {
  constexpr double LeastGain = 1.05, MostGain = 2;
  constexpr size_t MostOfOneLoop = 2;
  LoopPath Path = pathTo(In, Loop);
  if (Path.size() < 2 || isUnrolledAlready(Path))
    return {};
  std::vector<Proposal> All;
  std::array<size_t, 2> Alone = {};
  for (auto [Cost, By] : rankJams(In, Path, Seen.usualValues(*In.Source))) {
    bool IsAlone = By[0] == 1 || By[1] == 1;
    if (!(IsAlone && Alone[By[0] == 1]++ < MostOfOneLoop) &&
        All.size() >= MostJams)
      continue;
    Proposal &Own = All.emplace_back();
    Own.Gain = std::clamp(1 / std::sqrt(Cost), LeastGain, MostGain);
    for (size_t Height : {2, 1})
      if (By[Height - 1] > 1)
        Own.Steps.push_back({withNumbers("unroll_and_jam", By[Height - 1]),
                             Path.rbegin()[Height]->Code->Id});
  }
  return All;
}

/// The bytes that one iteration of the band's first loop touches, of the arrays
/// that the next iteration uses again.
static double reusedBytes(ArrayRef<Element> All, ArrayRef<const Node *> Band,
                          ArrayRef<int64_t> Trips) {
  constexpr double LineBytes = 64;
  std::map<StorageId, double> ByArray;
  for (const Element &Each : All) {
    if (Each.Subscripts.empty() || !Each.Subscripts.back())
      continue;
    auto IsNeighbour = [&](const Node &Loop) {
      return Each.Subscripts.back()->coefficient(Loop.Bounds.Counter) == 1;
    };
    if (Each.movesWith(*Band[0]) && !IsNeighbour(*Band[0]))
      continue;
    double Bytes =
        llvm::any_of(Band.drop_front(),
                     [&](const Node *Loop) { return IsNeighbour(*Loop); })
            ? Each.Bytes
            : LineBytes;
    for (size_t Level = 1; Level < Band.size(); ++Level)
      if (Each.movesWith(*Band[Level]))
        Bytes *= Trips[Level];
    ByArray[Each.Target] = std::max(ByArray[Each.Target], Bytes);
  }
  double Sum = 0;
  for (auto [Target, Bytes] : ByArray)
    Sum += Bytes;
  return Sum;
}

/// Halves the sizes until the data takes half of the cache. It has no name if
/// that leaves the rows too short for vectors.
static Directive fitTiles(ArrayRef<Element> All, ArrayRef<const Node *> Band,
                          std::vector<int64_t> Sizes, uint64_t CacheBytes,
                          bool InnermostOnly) {
  constexpr int64_t Largest = 4096, OuterTile = 128, Smallest = 8, RowBias = 4,
                    ShortestRow = 32;
  for (int64_t &Size :
       llvm::drop_begin(Sizes, InnermostOnly ? Band.size() - 1 : 0))
    Size = std::clamp<int64_t>(llvm::PowerOf2Ceil(Size), ShortestRow, Largest);
  while (2 * reusedBytes(All, Band, Sizes) > CacheBytes) {
    bool CutsMiddle = !InnermostOnly && Band.size() == 3 &&
                      Sizes[1] * RowBias > Sizes[2] && Sizes[1] > Smallest;
    if (!CutsMiddle && Sizes.back() <= ShortestRow)
      return {};
    (CutsMiddle ? Sizes[1] : Sizes.back()) /= 2;
  }
  Sizes[0] = OuterTile;
  return InnermostOnly ? withNumbers("tile_inner", Sizes.back())
                       : withNumbers("tile", Sizes);
}

static std::vector<Proposal> proposeForCaches(const Proof &In, const Node &Loop,
                                              const RegionProfile &Seen,
                                              bool InnermostOnly) {
  constexpr double Gain = 1.15;
  LoopPath Path = pathTo(In, Loop);
  if (isUnrolledAlready(Path) || llvm::any_of(Path, [](const Node *Each) {
        return Each->history().OverStrips;
      }))
    return {};
  SymbolValues Values = Seen.usualValues(*In.Source);
  // A loop with changing limits is taken to be as long as the longest.
  double Longest = 0;
  for (const Node *Each : Path)
    Longest = std::max(Longest, estimateTrips(*Each, Values).value_or(0));
  std::vector<Element> Elements = elementsOf(In, Loop);
  std::vector<Proposal> All;
  for (size_t Depth = std::min<size_t>(Path.size(), 3); Depth >= 2; --Depth) {
    ArrayRef<const Node *> Band = ArrayRef(Path).take_back(Depth);
    std::vector<int64_t> Sizes;
    for (const Node *Each : Band)
      Sizes.push_back(estimateTrips(*Each, Values).value_or(Longest));
    for (auto [Level, Bytes] : llvm::reverse(Seen.CacheBytes))
      if (Level <= 2 && reusedBytes(Elements, Band, Sizes) > Bytes)
        if (Directive What =
                fitTiles(Elements, Band, Sizes, Bytes, InnermostOnly);
            !What.Name.empty())
          All.push_back({{{What, Band[0]->Code->Id}}, Gain});
  }
  return All;
}

std::vector<Proposal> proposeTiles(const Proof &In, const Node &Loop,
                                   const RegionProfile &Seen) {
  return proposeForCaches(In, Loop, Seen, /*InnermostOnly=*/false);
}

std::vector<Proposal> proposeInnerTiles(const Proof &In, const Node &Loop,
                                        const RegionProfile &Seen) {
  return proposeForCaches(In, Loop, Seen, /*InnermostOnly=*/true);
}

} // namespace loopsmith::assist

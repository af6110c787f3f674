#include "assist/transforms/LoopOrders.h"

#include "assist/legality/Sites.h"

#include <numeric>

namespace loopsmith::assist {

/// Proving a new order legal takes time with the square of the accesses.
constexpr size_t MostElements = 200;
/// A loop with no more trips is unrolled if they are constant, and is mostly
/// overhead if they are not.
constexpr double FewTrips = 4;

/// The cost of one access per iteration of the innermost loop. A cache line
/// holds eight doubles, and a sum into one place waits for the last addition.
constexpr double UnitCost = 1, RecordCost = 2, SumCost = 3, StridedCost = 8,
                 ShortLoopCost = 32;

static bool isUnrolled(const Proof &In, const Node &Loop) {
  SymbolValues Constants = In.Source->knownValues();
  Constants.insert(In.When.values().begin(), In.When.values().end());
  bool Short = true;
  forEachNode(Loop, [&](const Node &Each) {
    Short &= Each.Kind != Node::Loop ||
             estimateTrips(Each, Constants).value_or(FewTrips + 1) <= FewTrips;
  });
  return Short;
}

LoopPath pathTo(const Proof &In, const Node &Loop) {
  size_t Elements = 0;
  forEachNode(In.top(), [&](const Node &Each) {
    Elements += llvm::count_if(
        Each.Accesses, [](auto &What) { return !What.Subscripts.empty(); });
  });
  if (Elements > MostElements || isUnrolled(In, Loop) ||
      !llvm::all_of(Loop.body(),
                    [&](const Node &Each) { return isUnrolled(In, Each); }))
    return {};
  LoopPath Path;
  for (const Node *Each = &Loop; Each->Kind == Node::Loop; Each = Each->Parent)
    Path.insert(Path.begin(), Each);
  return Path;
}

static double accessCost(const Region &Source, const Access &What,
                         const LoopBounds &Loop, const SymbolValues &Values) {
  bool InnerMoves = false;
  double Cost = 0;
  for (const auto &Subscript : llvm::reverse(What.Subscripts)) {
    std::optional<int64_t> Stride = 0;
    if (Subscript)
      Stride = (Subscript->coefficient(Loop.Counter) * Loop.Step)
                   .substitute(Values)
                   .asConstant();
    bool IsLast = &Subscript == &What.Subscripts.back();
    if (Stride != 0)
      Cost = !Stride || InnerMoves || std::abs(*Stride) > 1 ? StridedCost
             : IsLast                                       ? UnitCost
                                                            : RecordCost;
    InnerMoves |= !Subscript || !Source.isInvariant(*Subscript);
  }
  return Cost == 0 && What.writes() && !What.Subscripts.empty() ? SumCost
                                                                : Cost;
}

std::vector<Proposal> proposeOrders(const Proof &In, const Node &Loop,
                                    const RegionProfile &Seen) {
  LoopPath Path = pathTo(In, Loop);
  // Loops that were tiled or unrolled have their order already.
  if (Path.empty() || llvm::any_of(Path, [](const Node *Each) {
        const LoopHistory &Past = Each->history();
        return Past.OverStrips || Past.Unrolled || !Past.Jams.empty() ||
               Past.LeftoverOf;
      }))
    return {};
  const Region &Source = *In.Source;
  SymbolValues Values = Seen.usualValues(Source);
  std::vector<Site> Sites = sitesOf(In, *Path.back());
  std::vector<double> Costs;
  for (const Node *Inner : Path) {
    bool IsShort =
        estimateTrips(*Inner, Values).value_or(FewTrips + 1) <= FewTrips;
    double &Cost = Costs.emplace_back(IsShort ? ShortLoopCost : 0);
    for (const Site &Each : Sites)
      Cost += accessCost(Source, Each.What, Inner->Bounds, Values);
  }

  std::vector<unsigned> Written(Path.size());
  std::iota(Written.begin(), Written.end(), 0);
  std::vector<unsigned> ByCost = Written;
  llvm::stable_sort(
      ByCost, [&](unsigned A, unsigned B) { return Costs[A] > Costs[B]; });
  // Each better loop moved innermost; after the first, all sorted by cost.
  std::vector<std::vector<unsigned>> Orders;
  for (unsigned Best : llvm::reverse(ByCost)) {
    if (Costs[Best] >= Costs.back())
      break;
    std::vector<unsigned> &Order = Orders.emplace_back(Written);
    std::rotate(Order.begin() + Best, Order.begin() + Best + 1, Order.end());
    if (Orders.size() == 1 && Order != ByCost)
      Orders.push_back(ByCost);
  }

  // Under a loop that adds to the same elements again, they can stay in
  // registers. That comes second to the choice of the innermost loop.
  std::vector<unsigned> Reusing = Orders.empty() ? Written : Orders[0];
  auto Sums = llvm::find_if(llvm::reverse(Reusing), [&](unsigned Index) {
    return llvm::any_of(Sites, [&](const Site &Each) {
      return accessCost(Source, Each.What, Path[Index]->Bounds, Values) ==
             SumCost;
    });
  });
  if (Sums != Reusing.rend() && Sums - Reusing.rbegin() > 1) {
    std::rotate(Sums.base() - 1, Sums.base(), Reusing.end() - 1);
    Orders.insert(Orders.begin() + !Orders.empty(), Reusing);
  }
  llvm::erase(Orders, Written);

  constexpr double LeastGain = 1.15, MostGain = 4;
  std::vector<Proposal> All;
  for (const std::vector<unsigned> &Order : Orders) {
    size_t First = llvm::mismatch(Order, Written).first - Order.begin();
    Proposal &Own = All.emplace_back();
    Own.Gain =
        std::clamp((Costs.back() + UnitCost) / (Costs[Order.back()] + UnitCost),
                   LeastGain, MostGain);
    Step &Made = Own.Steps.emplace_back();
    Made.What.Name = "interchange";
    Made.Loop = Path[First]->Code->Id;
    for (unsigned Index : ArrayRef(Order).drop_front(First))
      Made.What.Arguments.push_back({Source.counterName(*Path[Index]), "", {}});
  }
  return All;
}

} // namespace loopsmith::assist

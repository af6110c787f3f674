#include "assist/optimize/evaluate/Evaluator.h"

#include <cmath>

namespace loopsmith::assist {

EditsByFile editsOf(ArrayRef<HotNest> Nests, const Winners &Chosen) {
  EditsByFile All;
  for (auto [Nest, Own] : Chosen)
    llvm::append_range(All[Nests[Nest].Loop.Position.File], Own->Edits);
  return All;
}

/// The ends of the interval take all nests at the same ends of theirs.
Speedup projectGain(ArrayRef<HotNest> Nests, const Winners &Chosen) {
  double Shares = 0;
  unsigned Pairs = 0;
  for (auto [Nest, Own] : Chosen) {
    Shares += Nests[Nest].ElapsedShare;
    Pairs += Own->Log.NestGain->Pairs;
  }
  auto Whole = [&](double Speedup::*Figure) {
    double Left = std::max(1 - Shares, 0.0);
    for (auto [Nest, Own] : Chosen)
      Left += Nests[Nest].ElapsedShare / std::max(Shares, 1.0) /
              ((*Own->Log.NestGain).*Figure);
    return 1 / Left;
  };
  return {Whole(&Speedup::Ratio), Whole(&Speedup::Low), Whole(&Speedup::High),
          Pairs};
}

std::vector<Change> inBuildOrder(ArrayRef<Change> Program) {
  auto Rank = [](const Change &Each) {
    return std::tuple(!Each.isSourceOnly(), Each.Origin.Step == "bolt",
                      Each.Origin.Step == "pgo");
  };
  std::vector<Change> Sorted = Program;
  llvm::stable_sort(Sorted,
                    [&](auto &A, auto &B) { return Rank(A) < Rank(B); });
  return Sorted;
}

std::string keyOf(ArrayRef<Change> Program) {
  std::string Key;
  for (const Change &Each : Program)
    Key += "\non " + Each.Key;
  return Key;
}

} // namespace loopsmith::assist

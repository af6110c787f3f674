#include "assist/optimize/evaluate/Evaluator.h"

#include "assist/optimize/evaluate/Trial.h"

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
  auto Whole = [&](double Speedup::*Figure, double HotNest::*Share) {
    double Shares = 0, Left = 0;
    for (auto [Nest, Own] : Chosen) {
      Shares += Nests[Nest].*Share;
      Left += Nests[Nest].*Share / ((*Own->Log.NestGain).*Figure);
    }
    return 1 / (std::max(1 - Shares, 0.0) + Left / std::max(Shares, 1.0));
  };
  unsigned Pairs = 0;
  for (auto [Nest, Own] : Chosen)
    Pairs += Own->Log.NestGain->Pairs;
  return {Whole(&Speedup::Ratio, &HotNest::ElapsedShare),
          std::min(Whole(&Speedup::Low, &HotNest::ElapsedShare),
                   Whole(&Speedup::Low, &HotNest::Coverage)),
          std::max(Whole(&Speedup::High, &HotNest::ElapsedShare),
                   Whole(&Speedup::High, &HotNest::Coverage)),
          Pairs};
}

bool refutes(const Speedup &Measured, const Speedup &Projected) {
  return (Measured.Low <= 1 || Measured.Ratio < SmallestGain) &&
         Measured.High < std::sqrt(Projected.Low);
}

bool supersedes(const Speedup &Measured, const Speedup &Projected) {
  double Noise = Measured.Ratio / Measured.Low;
  return Measured.Low > 1 &&
         (Measured.High < Projected.Low ||
          Measured.Low / Noise > Projected.High ||
          (Measured.Pairs > 2 && Noise * Noise < Projected.Ratio));
}

Speedup roughSpeedup(double Ratio) {
  constexpr double Noise = 1.3;
  return {Ratio, Ratio / Noise, Ratio * Noise, 1};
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

EditsByFile editsOf(ArrayRef<Change> Program) {
  EditsByFile All;
  for (const Change &Each : Program)
    for (const auto &[Name, Part] : Each.Parts)
      for (const auto &[File, Edits] : Part)
        llvm::append_range(All[File], Edits);
  return All;
}

std::string keyOf(ArrayRef<Change> Program) {
  std::string Key;
  for (const Change &Each : Program)
    Key += "\non " + Each.Key;
  return Key;
}

} // namespace loopsmith::assist

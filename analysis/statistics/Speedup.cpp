#include "analysis/statistics/Speedup.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

namespace loopsmith {

/// The two-sided quantile of Student's t: from tables for few degrees of
/// freedom, and else from the first terms of its expansion around the normal.
static double studentQuantile(unsigned Freedom, Confidence Level) {
  static const double Few[2][5] = {{12.706, 4.303, 3.182, 2.776, 2.571},
                                   {63.657, 9.925, 5.841, 4.604, 4.032}};
  bool Strict = Level == Confidence::Percent99;
  if (Freedom <= 5)
    return Few[Strict][Freedom - 1];
  double Z = Strict ? 2.5758 : 1.96, Z2 = Z * Z, N = Freedom;
  return Z * (1 + (Z2 + 1) / (4 * N) + ((5 * Z2 + 16) * Z2 + 3) / (96 * N * N) +
              (((3 * Z2 + 19) * Z2 + 17) * Z2 - 15) / (384 * N * N * N));
}

/// The mean of the logarithms, and the variance of that mean.
static std::pair<double, double> describeLogarithms(ArrayRef<double> Values) {
  double Count = Values.size(), Mean = 0, Squares = 0;
  for (double Value : Values)
    Mean += std::log(Value) / Count;
  for (double Value : Values)
    Squares += std::pow(std::log(Value) - Mean, 2);
  return {Mean, Squares / (Count - 1) / Count};
}

Speedup pairedSpeedup(ArrayRef<double> Before, ArrayRef<double> After,
                      Confidence Level) {
  assert(Before.size() == After.size() && Before.size() >= 2);
  unsigned Count = Before.size();
  std::vector<double> Ratios;
  for (auto [Old, New] : llvm::zip(Before, After))
    Ratios.push_back(Old / New);
  auto [Mean, Variance] = describeLogarithms(Ratios);
  double Margin = studentQuantile(Count - 1, Level) * std::sqrt(Variance);
  return {std::exp(Mean), std::exp(Mean - Margin), std::exp(Mean + Margin),
          Count};
}

Speedup unpairedSpeedup(ArrayRef<double> Before, ArrayRef<double> After,
                        Confidence Level) {
  assert(Before.size() >= 2 && After.size() >= 2);
  auto [Old, OldVariance] = describeLogarithms(Before);
  auto [New, NewVariance] = describeLogarithms(After);
  double Variance = OldVariance + NewVariance;
  double Spread = OldVariance * OldVariance / (Before.size() - 1) +
                  NewVariance * NewVariance / (After.size() - 1);
  constexpr double Rounding = 1e-6;
  double Freedom = Spread > 0 ? Variance * Variance / Spread + Rounding : 1;
  double Margin = studentQuantile(Freedom, Level) * std::sqrt(Variance);
  return {std::exp(Old - New), std::exp(Old - New - Margin),
          std::exp(Old - New + Margin),
          unsigned(std::min(Before.size(), After.size()))};
}

Speedup totalSpeedup(ArrayRef<double> Before, ArrayRef<double> After,
                     Confidence Level) {
  assert(Before.size() == After.size() && Before.size() >= 2);
  constexpr size_t MostBlocks = 24;
  size_t Count = Before.size(), Blocks = std::min(Count, MostBlocks);
  auto Sum = [](ArrayRef<double> Values) { return llvm::sum_of(Values); };
  double Old = Sum(Before), New = Sum(After);
  std::vector<double> Without;
  for (size_t Block = 0; Block < Blocks; ++Block) {
    size_t Begin = Block * Count / Blocks,
           Size = (Block + 1) * Count / Blocks - Begin;
    Without.push_back((Old - Sum(Before.slice(Begin, Size))) /
                      (New - Sum(After.slice(Begin, Size))));
  }
  double Margin = studentQuantile(Blocks - 1, Level) * (Blocks - 1) *
                  std::sqrt(describeLogarithms(Without).second);
  return {Old / New, Old / New / std::exp(Margin), Old / New * std::exp(Margin),
          unsigned(Count)};
}

Speedup operator*(const Speedup &A, const Speedup &B) {
  double Ratio = A.Ratio * B.Ratio;
  double Spread = std::exp(
      std::hypot(std::log(A.High / A.Ratio), std::log(B.High / B.Ratio)));
  return {Ratio, Ratio / Spread, Ratio * Spread, B.Pairs};
}

} // namespace loopsmith

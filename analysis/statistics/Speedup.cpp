#include "analysis/statistics/Speedup.h"

#include "llvm/ADT/STLExtras.h"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>

namespace loopsmith {

/// The two-sided quantile of Student's t.
static double studentQuantile(double Freedom, Confidence Level) {
  double Tail = Level == Confidence::Percent99 ? 0.005 : 0.025;
  return quantile(complement(boost::math::students_t(Freedom), Tail));
}

/// The mean of the logarithms, and the variance of that mean.
static std::pair<double, double>
describeLogarithms(std::vector<double> Values) {
  for (double &Value : Values)
    Value = std::log(Value);
  auto [Mean, Variance] =
      boost::math::statistics::mean_and_sample_variance(Values);
  return {Mean, Variance / Values.size()};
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
  double Freedom = Spread > 0 ? Variance * Variance / Spread : 1;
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

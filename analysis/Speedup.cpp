#include "analysis/Speedup.h"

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

Speedup pairedSpeedup(ArrayRef<double> Before, ArrayRef<double> After,
                      Confidence Level) {
  assert(Before.size() == After.size() && Before.size() >= 2);
  unsigned Count = Before.size();
  double Mean = 0, Squares = 0;
  for (auto [Old, New] : llvm::zip(Before, After))
    Mean += std::log(Old / New) / Count;
  for (auto [Old, New] : llvm::zip(Before, After))
    Squares += std::pow(std::log(Old / New) - Mean, 2);
  double Margin = studentQuantile(Count - 1, Level) *
                  std::sqrt(Squares / (Count - 1) / Count);
  return {std::exp(Mean), std::exp(Mean - Margin), std::exp(Mean + Margin),
          Count};
}

double median(std::vector<double> Values) {
  assert(!Values.empty());
  llvm::sort(Values);
  return (Values[(Values.size() - 1) / 2] + Values[Values.size() / 2]) / 2;
}

} // namespace loopsmith

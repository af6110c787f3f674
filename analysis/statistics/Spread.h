// Statistics of measurements that differ in weight.

#ifndef LOOPSMITH_ANALYSIS_STATISTICS_SPREAD_H
#define LOOPSMITH_ANALYSIS_STATISTICS_SPREAD_H

#include <cstdint>
#include <vector>

namespace loopsmith {

struct Spread {
  uint64_t Count = 0;
  double Min = 0, Median = 0, Mean = 0, Max = 0;

  double stability() const { return (Median - Min) / Min; }
};

/// All but add() and size() need a value.
class WeightedValues {
public:
  void add(double Value, double Weight = 1);
  std::size_t size() const { return Items.size(); }

  double quantile(double Share);
  /// The mean of the middle half. Unlike the median, it is finer than the steps
  /// of the clock.
  double typical();
  Spread spread();

private:
  double meanBetween(double From, double To);
  void sort();

  /// Values with their weights.
  std::vector<std::pair<double, double>> Items;
  double Total = 0;
  bool IsSorted = true;
};

} // namespace loopsmith

#endif

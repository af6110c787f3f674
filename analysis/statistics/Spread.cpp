#include "analysis/statistics/Spread.h"

#include <algorithm>
#include <utility>

namespace loopsmith {

void WeightedValues::add(double Value, double Weight) {
  Items.emplace_back(Value, Weight);
  Total += Weight;
  IsSorted = false;
}

void WeightedValues::sort() {
  if (!std::exchange(IsSorted, true))
    std::sort(Items.begin(), Items.end());
}

double WeightedValues::quantile(double Share) {
  sort();
  double Below = 0;
  for (auto [Value, Weight] : Items) {
    Below += Weight;
    if (Below >= Share * Total)
      return Value;
  }
  return Items.back().first;
}

double WeightedValues::meanBetween(double From, double To) {
  sort();
  double Below = 0, Sum = 0;
  for (auto [Value, Weight] : Items) {
    Sum += Value * (std::clamp((Below + Weight) / Total, From, To) -
                    std::clamp(Below / Total, From, To));
    Below += Weight;
  }
  return Sum / (To - From);
}

double WeightedValues::typical() {
  // Of three, the middle half would reach into both extremes.
  return size() == 3 ? quantile(0.5) : meanBetween(0.25, 0.75);
}

Spread WeightedValues::spread() {
  double Median = quantile(0.5), Min = Items.front().first,
         Max = Items.back().first;
  return {size(), Min, Median, std::clamp(meanBetween(0, 1), Min, Max), Max};
}

} // namespace loopsmith

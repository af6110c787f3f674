#include "analysis/statistics/Distribution.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <boost/math/statistics/bivariate_statistics.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <numeric>
#include <optional>

namespace loopsmith {

/// Differences below this share of the median are no variation to explain.
constexpr double Notable = 0.05;

namespace stats = boost::math::statistics;

double covariance(ArrayRef<double> A, ArrayRef<double> B) {
  // Boost's is that of a whole population.
  return A.size() < 2
             ? 0
             : stats::covariance(A.vec(), B.vec()) * A.size() / (A.size() - 1);
}

static double quantile(ArrayRef<double> Sorted, double Share) {
  double At = (Sorted.size() - 1) * Share;
  double Below = Sorted[size_t(At)], Above = Sorted[size_t(std::ceil(At))];
  return Below + (Above - Below) * (At - std::floor(At));
}

double median(std::vector<double> Values) {
  assert(!Values.empty());
  return stats::median(Values);
}

Distribution describeValues(ArrayRef<double> Values) {
  std::vector<double> Sorted = Values, Deciles;
  llvm::sort(Sorted);
  for (unsigned Step = 0; Step <= 10; ++Step)
    Deciles.push_back(quantile(Sorted, Step / 10.0));
  return {Sorted.front(),
          stats::mean(Sorted),
          Deciles[5],
          Sorted.back(),
          std::sqrt(covariance(Values, Values)),
          Deciles};
}

std::vector<HistogramBin> makeHistogram(ArrayRef<double> Values) {
  double Min = *llvm::min_element(Values), Max = *llvm::max_element(Values);
  size_t Count = Max > Min ? std::ceil(2 * std::sqrt(Values.size())) : 1;
  double Width = (Max - Min) / Count;
  std::vector<HistogramBin> Bins(Count);
  for (auto [Index, Bin] : llvm::enumerate(Bins))
    Bin = {Min + Index * Width, Min + (Index + 1) * Width, 0};
  for (double Value : Values)
    ++Bins[Value < Max ? std::min<size_t>((Value - Min) / Width, Count - 1)
                       : Count - 1]
          .Count;
  return Bins;
}

/// The standard deviation that the median distance from 0 stands for. A few
/// wild values do not move it.
static double robustDeviation(std::vector<double> Residuals) {
  constexpr double NormalScale = 1.4826;
  return NormalScale * stats::median_absolute_deviation(Residuals, 0.0);
}

namespace {

/// A kind of variation, and the mean distance of the values from it.
struct Fit {
  Variation Shape;
  double Misfit = 0;
};

} // namespace

static double meanDistance(ArrayRef<double> Residuals) {
  double Sum = 0;
  for (double Each : Residuals)
    Sum += std::abs(Each);
  return Sum / Residuals.size();
}

/// Mann and Kendall's test, with the median of all slopes as the line.
static std::optional<Fit> fitDrift(ArrayRef<double> Values, double Middle) {
  constexpr double Significant = 2.8;
  // Every pair has a slope, so a long series is thinned.
  constexpr size_t MostTested = 1000;
  size_t Step = llvm::divideCeil(Values.size(), MostTested);
  double Count = llvm::divideCeil(Values.size(), Step), Rises = 0;
  std::vector<double> Slopes, Residuals;
  for (size_t Late = 0; Late < Values.size(); Late += Step)
    for (size_t Early = 0; Early < Late; Early += Step) {
      Slopes.push_back((Values[Late] - Values[Early]) / (Late - Early));
      Rises += (Slopes.back() > 0) - (Slopes.back() < 0);
    }
  double Slope = median(Slopes), Change = Slope * (Values.size() - 1);
  if (std::abs(Rises) <
          Significant * std::sqrt(Count * (Count - 1) * (2 * Count + 5) / 18) ||
      std::abs(Change) < Notable * Middle)
    return std::nullopt;
  for (const auto &[Index, Value] : llvm::enumerate(Values))
    Residuals.push_back(Value - Slope * Index);
  double Start = median(Residuals);
  for (double &Each : Residuals)
    Each -= Start;
  return Fit{{"drift", Start, Start + Change}, meanDistance(Residuals)};
}

/// The best cut of the sorted values, if it leaves two groups that are large,
/// tight and far apart. Cutting a single bell in two gives about 3 deviations,
/// and an even spread 3.5.
static std::optional<Fit> fitModes(ArrayRef<double> Values, double Middle) {
  constexpr double SmallestMode = 0.2, FarApart = 6;
  std::vector<double> Sorted = Values;
  llvm::sort(Sorted);
  size_t Fewest = std::max<size_t>(std::ceil(SmallestMode * Sorted.size()), 3);
  std::vector<double> Sums(Sorted.size() + 1);
  std::partial_sum(Sorted.begin(), Sorted.end(), Sums.begin() + 1);
  // A group's median, and the sum of the distances from that: its upper half
  // less its lower.
  auto Describe = [&](size_t Begin, size_t End) {
    size_t Half = (End - Begin) / 2;
    return std::pair((Sorted[Begin + Half] + Sorted[End - Half - 1]) / 2,
                     (Sums[End] - Sums[End - Half]) -
                         (Sums[Begin + Half] - Sums[Begin]));
  };
  std::optional<Fit> Best;
  double Border = 0;
  for (size_t Cut = Fewest; Cut + Fewest <= Sorted.size(); ++Cut) {
    auto [Low, LowDistance] = Describe(0, Cut);
    auto [High, HighDistance] = Describe(Cut, Sorted.size());
    double Misfit = (LowDistance + HighDistance) / Sorted.size();
    if (!Best || Misfit < Best->Misfit) {
      Best = {{"two-modes", Low, High}, Misfit};
      Border = Sorted[Cut];
    }
  }
  constexpr double DeviationPerDistance = 1.25;
  if (!Best || Best->Shape.To - Best->Shape.From <
                   std::max(Notable * Middle,
                            FarApart * DeviationPerDistance * Best->Misfit))
    return std::nullopt;
  for (const auto &[Index, Value] : llvm::enumerate(Values))
    if (Value >= Border)
      Best->Shape.Members.push_back(Index);
  return Best;
}

/// Those that account for most of the variance, if a few do.
static std::optional<Variation> findOutliers(ArrayRef<double> Values,
                                             double Middle) {
  constexpr double Deviations = 5, MostOfVariance = 0.6;
  std::vector<double> Residuals = Values, Far;
  for (double &Each : Residuals)
    Each -= Middle;
  double Limit =
      std::max(Deviations * robustDeviation(Residuals), Notable * Middle);
  double Squares = 0, FarSquares = 0;
  Variation Found = {"outliers", Middle};
  for (const auto &[Index, Residual] : llvm::enumerate(Residuals)) {
    Squares += Residual * Residual;
    if (std::abs(Residual) <= Limit)
      continue;
    FarSquares += Residual * Residual;
    Found.Members.push_back(Index);
    Far.push_back(Values[Index]);
  }
  if (Far.empty() || FarSquares < MostOfVariance * Squares)
    return std::nullopt;
  Found.To = median(Far);
  return Found;
}

Variation classifyVariation(ArrayRef<double> Values) {
  constexpr size_t Fewest = 5;
  if (Values.size() < Fewest)
    return {};
  Distribution All = describeValues(Values);
  std::optional<Fit> Drift = fitDrift(Values, All.Median),
                     Modes = fitModes(Values, All.Median);
  std::optional<Variation> Outliers = findOutliers(Values, All.Median);
  if (Modes && (!Drift || Modes->Misfit < Drift->Misfit))
    return Modes->Shape;
  if (Outliers)
    return *Outliers;
  if (Drift)
    return Drift->Shape;
  return {All.Deciles[9] - All.Deciles[1] < Notable * All.Median ? "steady"
                                                                 : "scatter",
          All.Deciles[1], All.Deciles[9]};
}

} // namespace loopsmith

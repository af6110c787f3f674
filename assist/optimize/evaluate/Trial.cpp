#include "assist/optimize/evaluate/Trial.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace loopsmith::assist {

/// With every round below this, a trial ends before its fewest rounds.
constexpr double ClearLoss = 0.98;

Error Rounds::add(TimeRun Run) {
  static std::mt19937 Random{std::random_device()()};
  std::vector<size_t> Order(Seconds.size());
  std::iota(Order.begin(), Order.end(), 0);
  std::shuffle(Order.begin(), Order.end(), Random);
  std::vector<double> Round(Seconds.size());
  for (size_t Index : Order)
    if (Error Failed = Run(Index).moveInto(Round[Index]))
      return Failed;
  for (size_t Index : Order)
    Seconds[Index].push_back(Round[Index]);
  return Error::success();
}

Expected<TrialResult> runTrial(TimeRun Run, llvm::function_ref<bool()> HasTime,
                               unsigned Most) {
  Rounds Times(BeforeAgain + 1);
  while (true) {
    if (Error Failed = Times.add(Run))
      return Failed;
    bool IsLast = Times.count() == Most || !HasTime();
    if (Times.count() < 2)
      continue;
    TrialResult Result;
    Result.Gain = pairedSpeedup(Times.of(Before), Times.of(After));
    bool AlwaysLost = llvm::equal(
        Times.of(Before), Times.of(After),
        [](double Old, double New) { return Old / New < ClearLoss; });
    if (!IsLast && Times.count() < FewestRounds && !AlwaysLost)
      continue;
    Result.Control = pairedSpeedup(Times.of(Before), Times.of(BeforeAgain));
    // Looking after every round gives luck more chances, hence the stricter
    // interval.
    double Least =
        pairedSpeedup(Times.of(Before), Times.of(After), Confidence::Percent99)
            .Low;
    const Speedup &Control = Result.Control;
    Result.Won =
        Least > std::max({SmallestGain, Control.Low, 1 / Control.High}) &&
        Result.Gain.Low >
            std::max(Control.Ratio, 1 / Control.Ratio) / SmallestGain;
    // At the present mean and scatter, all the rounds would not do.
    double Margin = std::log(Result.Gain.Ratio / Result.Gain.Low) *
                    std::sqrt(double(Times.count()) / Most);
    bool IsHopeless = Times.count() >= 2 * FewestRounds &&
                      std::log(Result.Gain.Ratio / SmallestGain) < Margin;
    if (Result.Won || IsLast || IsHopeless || Result.Gain.Ratio < SmallestGain)
      return Result;
  }
}

unsigned roundsToConfirm(const Speedup &Gain) {
  // The scatter of one round's ratio on a shared machine, and how many standard
  // errors leave little chance to fail.
  constexpr double Scatter = 0.12, Errors = 4.5;
  double Needed = std::pow(
      Errors * Scatter / std::log(std::max(Gain.Low, SmallestGain)), 2);
  return std::clamp<double>(std::max<double>(Needed, 2 * Gain.Pairs),
                            FewestRounds, MostRounds);
}

} // namespace loopsmith::assist

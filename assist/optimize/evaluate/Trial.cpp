#include "assist/optimize/evaluate/Trial.h"
#include "analysis/statistics/Distribution.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace loopsmith::assist {

/// With every round below this, a trial ends before its fewest rounds.
constexpr double ClearLoss = 0.6;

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

double factorToSettle(const Speedup &Gain) {
  constexpr double Least = 1.5, Most = 1000, Allowance = 2;
  double Room = std::max(std::log(Gain.Ratio / SmallestGain),
                         std::log(NegligibleGain / Gain.Ratio));
  return std::clamp(Allowance *
                        std::pow(std::log(Gain.High / Gain.Ratio) / Room, 2),
                    Least, Most);
}

static TriedCandidate::Kind judge(const Rounds &Times, const Speedup &Gain,
                                  const Speedup &Control) {
  if (llvm::equal(Times.of(Before), Times.of(After),
                  [](double Old, double New) { return Old / New < ClearLoss; }))
    return TriedCandidate::NoGain;
  if (Times.count() < FewestRounds)
    return TriedCandidate::Inconclusive;
  // Looking after every round gives luck more chances, hence the stricter
  // interval.
  Speedup Strict =
      pairedSpeedup(Times.of(Before), Times.of(After), Confidence::Percent99);
  if (Strict.Low > std::max({SmallestGain, Control.Low, 1 / Control.High}) &&
      Gain.Low > std::max(Control.Ratio, 1 / Control.Ratio) / SmallestGain)
    return TriedCandidate::Kept;
  return Gain.High < NegligibleGain ? TriedCandidate::NoGain
                                    : TriedCandidate::Inconclusive;
}

Error runTrial(Rounds &Times, TimeRun Run, llvm::function_ref<bool()> HasTime,
               TriedCandidate &Log) {
  // A first trial leaves the time to others once it looks like a long one.
  bool IsFirst = Times.count() == 0;
  while (true) {
    if (Error Failed = Times.add(Run))
      return Failed;
    if (Log.isRejected())
      return Error::success();
    if (Times.count() < 2)
      continue;
    Log.Gain = pairedSpeedup(Times.of(Before), Times.of(After));
    Log.Control = pairedSpeedup(Times.of(Before), Times.of(BeforeAgain));
    Log.Verdict = judge(Times, *Log.Gain, *Log.Control);
    double Needed = Times.count() * factorToSettle(*Log.Gain);
    if (Log.Verdict == TriedCandidate::Inconclusive &&
        Times.count() < MostTrialRounds && HasTime() &&
        !(IsFirst && Times.count() >= 2 * FewestRounds && Needed > MostRounds))
      continue;
    Log.SecondsNeeded.reset();
    if (Log.Verdict == TriedCandidate::Inconclusive)
      Log.SecondsNeeded = std::min<double>(Needed, MostTrialRounds) *
                          (BeforeAgain + 1) * median(Times.of(Before));
    return Error::success();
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

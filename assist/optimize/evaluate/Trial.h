// Decides by paired runs whether one version is faster than another.
//
// A single run on a shared machine can be off by a third, so each round runs
// both versions close together, in a fresh random order, and only the ratios
// within rounds count.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_TRIAL_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_TRIAL_H

#include "assist/optimize/evaluate/Evaluator.h"

namespace loopsmith::assist {

/// A gain below this is not worth a change to the source.
constexpr double SmallestGain = 1.02;
constexpr unsigned FewestRounds = 4, UsualRounds = 24, MostRounds = 64,
                   MostTrialRounds = 256;

/// Runs contestant \p Index and returns its seconds.
using TimeRun = llvm::function_ref<Expected<double>(size_t Index)>;

/// The seconds of each contestant in each round.
class Rounds {
public:
  explicit Rounds(size_t Contestants) : Seconds(Contestants) {}
  Error add(TimeRun Run);
  unsigned count() const { return Seconds[0].size(); }
  const std::vector<double> &of(size_t Index) const { return Seconds[Index]; }

private:
  std::vector<std::vector<double>> Seconds;
};

enum Contestant : size_t { Before, After, BeforeAgain };

/// Adds rounds to \p Times until After has clearly won, has clearly no gain, or
/// \p HasTime says no. Gives \p Log its figures and the verdict Kept, NoGain or
/// Inconclusive. BeforeAgain is the control: what it shows is bias, which a
/// gain must exceed.
Error runTrial(Rounds &Times, TimeRun Run, llvm::function_ref<bool()> HasTime,
               TriedCandidate &Log);

/// How many times as many pairs should move the interval clear of either no
/// gain or a gain that counts.
double factorToSettle(const Speedup &Gain);

/// How many fresh rounds should show \p Gain again. A trial that was won
/// quickly may only have met a quiet spell.
unsigned roundsToConfirm(const Speedup &Gain);

} // namespace loopsmith::assist

#endif

// Decides by paired runs whether one version is faster than another.
//
// A single run on a shared machine can be off by a third, so each round runs
// both versions close together, in a fresh random order, and only the ratios
// within rounds count.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_TRIAL_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_TRIAL_H

#include "analysis/Speedup.h"

namespace loopsmith::assist {

/// A gain below this is not worth a change to the source.
constexpr double SmallestGain = 1.02;
constexpr unsigned FewestRounds = 4, UsualRounds = 24, MostRounds = 64;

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

struct TrialResult {
  bool Won = false;
  Speedup Gain, Control;
};

/// Runs rounds until After has clearly won, cannot win, or \p HasTime says no.
/// BeforeAgain is the control: what it shows is bias, which a gain must exceed.
Expected<TrialResult> runTrial(TimeRun Run, llvm::function_ref<bool()> HasTime,
                               unsigned Most = UsualRounds);

/// How many fresh rounds should show \p Gain again. A trial that was won
/// quickly may only have met a quiet spell.
unsigned roundsToConfirm(const Speedup &Gain);

} // namespace loopsmith::assist

#endif

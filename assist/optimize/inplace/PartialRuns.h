// Judges settings on a program whose whole run does not fit the budget.
//
// One hot nest serves as a clock. The program runs until that has had a fixed
// number of instances, and the time between two of them is its pace. All that
// the last instance wrote stands for the results.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_PARTIALRUNS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_PARTIALRUNS_H

#include "assist/optimize/evaluate/Trial.h"
#include "assist/optimize/inplace/InPlace.h"

namespace loopsmith::assist {

class PartialRuns {
public:
  /// The survey must have been made.
  explicit PartialRuns(InPlace &Timers);

  /// These are as in Evaluator.
  std::string whyNoTrial(const Change &New) const;
  double runSeconds() const { return RunSeconds; }
  Error compare(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                double MostSeconds, TriedCandidate &Log);
  Error admit(ArrayRef<Change> Best, ArrayRef<Change> Rival,
              TriedCandidate &Log);
  /// Drops the settings of \p Kept that do not hold, and adds the shares of the
  /// others to \p Result.
  Error confirm(std::vector<Change> &Kept, Optimization &Result, Fates &Into);

private:
  struct Paced {
    double Seconds = 0;
    uint64_t Digest = 0;
    /// Empty if it came to the last instance.
    std::string Failure;
  };

  /// Null if it does not build, and \p Log then says why.
  Expected<const HarnessBuild *> buildOf(ArrayRef<Change> Program,
                                         TriedCandidate &Log);
  Expected<Paced> runOnce(const HarnessBuild &Built);
  /// Rejects \p Log if the results are not the original's.
  Expected<double> time(const HarnessBuild &Built, TriedCandidate &Log);
  Error learnOriginal(TriedCandidate &Log);

  InPlace &Timers;
  Bench &Runner;
  std::optional<size_t> Clock;
  uint64_t From = 0, To = 0;
  double RunSeconds = 0;
  std::optional<uint64_t> OriginalDigest;
  std::string WhyNoClock;
  std::map<std::string, HarnessBuild> Builds;
  std::map<std::string, Rounds> OpenTrials;
};

} // namespace loopsmith::assist

#endif

// Judges changes to the whole program by running all of it.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_WHOLERUNS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_WHOLERUNS_H

#include "assist/optimize/evaluate/OtherConditions.h"
#include "assist/optimize/evaluate/Trial.h"

namespace loopsmith::assist {

/// A version of the program: the original with some changes.
struct Stage {
  std::vector<Change> Changes;
  Build Built = {};
  double Seconds = 0;
  /// Those that the smallest of its gains needs in the confirmation.
  unsigned Rounds = 0;
  double Deviation = 0;

  EditsByFile edits() const { return editsOf(Changes); }
  Settings settings() const;
};

class WholeRuns {
public:
  explicit WholeRuns(Bench &Runner) : Runner(Runner), Others(Runner) {}

  /// \p Program, built and compared on every input. If that fails, the result
  /// is null and \p Log says why.
  Expected<Stage *> stageOf(ArrayRef<Change> Program, TriedCandidate &Log);
  /// As those of Evaluator.
  Error admit(ArrayRef<Change> Best, ArrayRef<Change> Rival,
              TriedCandidate &Log);
  Error compare(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                double MostSeconds, TriedCandidate &Log);

  Bench &Runner;
  OtherConditions Others;
  std::optional<RoundingOffer> Offer;
  /// As RaceCheck::Summary, of the last patch with new OpenMP that passed.
  std::string RaceSummary;

private:
  Expected<std::string> findLosingInput(const Stage &Best, const Stage &New);
  Error checkWinner(const Stage &Best, const Stage &New, TriedCandidate &Log);
  void discard(ArrayRef<Change> Program);

  /// By the keys of their changes.
  std::map<std::string, Stage> Stages;
  /// Of the trials that were inconclusive.
  std::map<std::string, Rounds> OpenTrials;
};

} // namespace loopsmith::assist

#endif

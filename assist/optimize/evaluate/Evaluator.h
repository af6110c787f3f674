// Keeps the best program so far, and decides whether a change improves it.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_EVALUATOR_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_EVALUATOR_H

#include "assist/optimize/evaluate/Journal.h"
#include "assist/optimize/evaluate/OtherConditions.h"

namespace loopsmith::assist {

struct Change {
  /// Tells it from every other change, also in a later search.
  std::string Key;
  Remedy Origin;
  /// Each becomes a patch of its own, under this name.
  std::vector<std::pair<std::string, EditsByFile>> Parts = {};
  Settings With = {};

  /// It belongs to the patch's share of the gain.
  bool isSourceOnly() const {
    return !With.changesBuild() && With.Environment.empty() &&
           Origin.Step.empty();
  }
};

/// A version of the program: the original with some changes.
struct Stage {
  std::vector<Change> Changes;
  Build Built;
  double Seconds = 0;
  /// Those that the smallest of its gains needs in the confirmation.
  unsigned Rounds = 0;
  double Deviation = 0;

  EditsByFile edits() const;
  Settings settings() const;
};

class Evaluator {
public:
  explicit Evaluator(Bench &Runner) : Runner(Runner), Others(Runner) {}

  /// Call when the original has been measured.
  Error start();

  /// Builds, checks and times \p New on top of the best, and keeps it if it
  /// wins on the first input and loses on no other. \p Log gets the verdict.
  Error challenge(const Change &New, TriedCandidate &Log);
  /// \p Base with \p New, checked on every input. If that fails, the result is
  /// empty and \p Log says why.
  Expected<std::optional<Stage>> prepare(const Stage &Base, const Change &New,
                                         TriedCandidate &Log);

  /// Beyond what the confirmation will need.
  /// \p Next is the time of one run of the version on trial, if that is known.
  double spareSeconds(std::optional<double> Next = {}) const;
  const Stage &best() const { return History.back(); }

  Bench &Runner;
  Journal Notes;
  OtherConditions Others;
  std::optional<RoundingOffer> Offer;
  /// A change that an earlier search kept has now given other results.
  bool HasRefuted = false;
  /// The original, then the program after each change that was kept.
  std::vector<Stage> History;

private:
  Expected<std::string> findLosingInput(const Stage &New);
  Error compete(Stage &New, TriedCandidate &Log);
  Error checkWinner(const Stage &New, TriedCandidate &Log);
};

} // namespace loopsmith::assist

#endif

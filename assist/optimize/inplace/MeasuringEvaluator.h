// The evaluator that runs the program: nests in place, and other changes by
// whole runs or, where those are too long, by parts of runs.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_MEASURINGEVALUATOR_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_MEASURINGEVALUATOR_H

#include "assist/optimize/evaluate/WholeRuns.h"
#include "assist/optimize/inplace/PartialRuns.h"

namespace loopsmith::assist {

class MeasuringEvaluator final : public Evaluator {
public:
  MeasuringEvaluator(Bench &Runner, RaceFolder Folder,
                     llvm::MutableArrayRef<HotNest> Nests,
                     const Permissions &Granted)
      : Runner(Runner), Whole(Runner),
        Timers(Runner, std::move(Folder), Nests, Granted) {}

  /// Comes before all else, and completes the nests.
  Error survey();
  /// Adds what was seen and checked on the way.
  void report(Optimization &Result) const;

  double spareSeconds(ArrayRef<Change> Kept, bool HasOpenNests) const override;
  size_t linesOf(const EditsByFile &Edits) const override;
  PatchSeries seriesOf(ArrayRef<Change> Program) const override;
  double raceSeconds() const override { return Timers.raceSeconds(); }
  Error race(ArrayRef<Heat> Heats, double MostSeconds) override {
    return Timers.race(Heats, MostSeconds);
  }
  Error raceAlone(ArrayRef<Heat> Heats, double MostSeconds) override {
    return Timers.race(Heats, MostSeconds, /*Threads=*/1);
  }
  Error inspect(const Winners &Chosen) override;
  Error prove(const Winners &Chosen, double MostSeconds) override;
  Error offer(const Winners &Inexact, const Winners &Exact) override;
  std::string whyNoTrial(const Change &New) const override;
  double trialSeconds(const Change &New) const override;
  Error admit(ArrayRef<Change> Best, ArrayRef<Change> Rival,
              TriedCandidate &Log) override;
  Error compare(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                double MostSeconds, TriedCandidate &Log) override;
  Error confirm(ArrayRef<Change> Given, Optimization &Result,
                Fates &Into) override;

private:
  /// Why whole runs cannot show that a change is right. Empty if they can.
  std::string whyNoComparison() const;
  double runSeconds() const;
  /// Whether a patch alone is confirmed by whole runs.
  bool fitsRounds() const;
  Error confirmByParts(std::vector<Change> Kept, Optimization &Result,
                       Fates &Into);

  Bench &Runner;
  WholeRuns Whole;
  InPlace Timers;
  /// Those on which the winners with new teams were checked in place.
  std::set<unsigned> CheckedOn;
  /// Absent if settings are timed on whole runs.
  std::optional<PartialRuns> Parts;
};

} // namespace loopsmith::assist

#endif

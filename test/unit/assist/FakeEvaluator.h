// An evaluator that runs nothing. A test says how fast each version is, and the
// budget passes by what each step is said to cost.

#ifndef LOOPSMITH_TEST_UNIT_ASSIST_FAKEEVALUATOR_H
#define LOOPSMITH_TEST_UNIT_ASSIST_FAKEEVALUATOR_H

#include "assist/optimize/evaluate/Evaluator.h"

#include <functional>

namespace loopsmith::assist {

class FakeEvaluator final : public Evaluator {
public:
  /// The time for proposing is a share of a race's, and must not run out.
  static constexpr double RaceSeconds = 500, TrialSeconds = 2000;
  using Test = std::function<bool(StringRef Transformations)>;

  double spareSeconds(ArrayRef<Change>, bool HasOpenNests) const override {
    return SecondsLeft - (HasOpenNests ? RaceSeconds : 0);
  }
  size_t linesOf(const EditsByFile &Edits) const override {
    size_t Lines = 0;
    for (const auto &[Path, Own] : Edits)
      for (const Edit &Each : Own)
        Lines += StringRef(Each.Text).count('\n');
    return Lines;
  }
  PatchSeries seriesOf(ArrayRef<Change> Program) const override {
    return {keyOf(Program), linesOf(editsOf(Program)), {}};
  }
  double raceSeconds() const override { return RaceSeconds; }

  Error race(ArrayRef<Heat> Heats, double) override {
    spend("race", RaceSeconds);
    for (const Heat &Each : Heats)
      for (Candidate *Own : Each.Challengers) {
        ++Raced;
        Own->Log.Checks = 1;
        time(Own->Log, GainInRace(Own->Log.Transformations),
             TriedCandidate::Outrun);
        if (SeemsToOverlap(Own->Log.Transformations))
          Own->Log.Roadblocks = {"overlap"};
        if (IsWrongInPlace(Own->Log.Transformations))
          Own->Log.reject(TriedCandidate::WrongOutput, "planted");
      }
    return Error::success();
  }

  Error inspect(const Winners &Chosen) override {
    for (auto [Nest, Own] : Chosen)
      if (MovesRounding(Own->Log.Transformations))
        Own->Log.reject(TriedCandidate::MovesRounding, "planted");
    return Error::success();
  }

  Error prove(const Winners &Chosen, double) override {
    spend("proof", RaceSeconds);
    for (auto [Nest, Own] : Chosen)
      time(Own->Log,
           (GainInProof ? GainInProof : GainInRace)(Own->Log.Transformations),
           TriedCandidate::Kept);
    return Error::success();
  }

  Error offer(const Winners &, const Winners &) override {
    return Error::success();
  }
  std::string whyNoTrial(const Change &) const override { return ""; }
  double trialSeconds(const Change &) const override { return TrialSeconds; }

  Error admit(ArrayRef<Change>, ArrayRef<Change> Rival,
              TriedCandidate &Log) override {
    Log.Verdict = TriedCandidate::Kept;
    if (IsWrongAsWhole(keyOf(Rival)))
      Log.reject(TriedCandidate::WrongOutput, "planted");
    return Error::success();
  }

  Error compare(ArrayRef<Change> Best, ArrayRef<Change> Rival, double,
                TriedCandidate &Log) override {
    spend(Log.Transformations, TrialSeconds);
    time(Log, GainOfProgram(keyOf(Rival)) / GainOfProgram(keyOf(Best)),
         TriedCandidate::Kept);
    Log.Gain = std::exchange(Log.NestGain, std::nullopt);
    return Error::success();
  }

  Error confirm(ArrayRef<Change> Kept, Optimization &Result,
                Fates &Into) override {
    for (const Change &Each : inBuildOrder(Kept)) {
      Into[Each.Key].Verdict = TriedCandidate::Kept;
      Result.Shares.push_back({Each.Key, {}});
      Result.Fastest.Patch += Each.Parts.empty() ? "" : Each.Key;
    }
    for (const auto &[Path, Own] : editsOf(Kept))
      for (const Edit &Each : Own)
        ConfirmedText += Each.Text;
    Result.Fastest.Lines = linesOf(editsOf(Kept));
    return Error::success();
  }

  double SecondsLeft = 100000;
  /// Each interval reaches this factor to either side.
  double Noise = 1.01;
  /// The second is the same as the first unless it is set. The third is given
  /// the keys of all changes.
  std::function<double(StringRef)> GainInRace = [](StringRef) { return 1; },
                                   GainInProof, GainOfProgram = GainInRace;
  Test IsWrongInPlace = [](StringRef) { return false; },
       MovesRounding = IsWrongInPlace, IsWrongAsWhole = IsWrongInPlace,
       SeemsToOverlap = IsWrongInPlace;

  /// What it was asked to do, in order.
  std::vector<std::string> Steps;
  unsigned Raced = 0;
  std::string ConfirmedText;

private:
  void spend(const std::string &Step, double Seconds) {
    Steps.push_back(Step);
    SecondsLeft -= Seconds;
  }

  void time(TriedCandidate &Log, double Gain,
            TriedCandidate::Kind IfFaster) const {
    Log.FirstRatio = Gain;
    Log.NestGain = {Gain, Gain / Noise, Gain * Noise, 8};
    Log.Verdict = Gain / Noise > NegligibleGain ? IfFaster
                  : Gain * Noise < NegligibleGain
                      ? TriedCandidate::NoGain
                      : TriedCandidate::Inconclusive;
    if (Log.Verdict == TriedCandidate::Inconclusive)
      Log.SecondsNeeded = 100;
  }
};

} // namespace loopsmith::assist

#endif

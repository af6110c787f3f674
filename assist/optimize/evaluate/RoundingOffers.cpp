#include "assist/optimize/evaluate/RoundingOffers.h"

#include "assist/optimize/evaluate/Patches.h"
#include "assist/optimize/evaluate/Trial.h"

namespace loopsmith::assist {

/// Runs \p Version on every input. Returns a fault that is no matter of
/// rounding, if there is one.
static Expected<std::string>
measureDeviation(Bench &Runner, const Build &Version, RoundingOffer &Into) {
  for (size_t Input = 0; Input < Runner.Options.Inputs.size(); ++Input) {
    Expected<RunResult> Run = Runner.run(Version, {true, false, false, Input});
    if (!Run)
      return Run.takeError();
    if (Run->Verdict > RunResult::Differs)
      return Run->Problem;
    if (Into.Example.empty())
      Into.Example = Run->Problem;
    Into.Deviation = std::max(Into.Deviation, Run->Deviation);
    Into.Tolerance = std::max(Into.Tolerance, Run->Needed.Relative);
    Into.AbsoluteTolerance =
        std::max(Into.AbsoluteTolerance, Run->Needed.Absolute);
  }
  return "";
}

/// The patch was chosen by other runs, so these give its figure.
static Expected<Speedup> measureGain(WholeRuns &Whole, const Build &Version) {
  Bench &Runner = Whole.Runner;
  auto Time = [&](size_t Who) -> Expected<double> {
    Expected<RunResult> Run = Runner.run(
        Who == After ? Version : Runner.original(), {false, false, false});
    if (!Run)
      return Run.takeError();
    return Run->Seconds;
  };
  unsigned Wanted = std::clamp<double>(Runner.secondsLeft() / 2 /
                                           (8 * Runner.originalSeconds()),
                                       FewestRounds, 2 * FewestRounds);
  Rounds Times(After + 1);
  while (Times.count() < Wanted)
    if (Error Failed = Times.add(Time))
      return Failed;
  return pairedSpeedup(Times.of(Before), Times.of(After));
}

Error considerOffer(WholeRuns &Whole, const EditsByFile &Edits,
                    TriedCandidate &Log) {
  Bench &Runner = Whole.Runner;
  auto Drop = [&](TriedCandidate::Kind Verdict, const std::string &Detail) {
    Log.Verdict = Verdict;
    Log.Detail = Detail;
    return Runner.checkStop();
  };
  if (Runner.secondsLeft() / 2 <
      Whole.Others.secondsWithoutFusing() + 2 * Runner.Builds.fullSeconds() +
          2 * FewestRounds * Runner.originalSeconds())
    return Error::success();
  Expected<Build> Version = Runner.Builds.build(Edits);
  if (!Version)
    return Drop(TriedCandidate::FailedBuild, toString(Version.takeError()));
  RoundingOffer Made;
  Expected<std::string> Fault = measureDeviation(Runner, *Version, Made);
  if (!Fault)
    return Fault.takeError();
  if (!Fault->empty())
    return Drop(TriedCandidate::WrongOutput, *Fault);
  Expected<bool> OnlyFuses = Whole.Others.agreeWithoutFusing(Edits);
  if (!OnlyFuses)
    return OnlyFuses.takeError();
  if (!*OnlyFuses)
    return Drop(TriedCandidate::WrongOutput,
                Made.Example.empty()
                    ? "its results differ with -ffp-contract=off"
                    : Made.Example);
  if (Error Failed = measureGain(Whole, *Version).moveInto(Made.Gain))
    return Failed;
  Runner.Builds.discard(*Version);
  Log.Gain = Made.Gain;
  Made.Patch = patchOf(Runner.Space, Edits);
  std::string Cause = "the compiler fuses other multiplications and additions";
  Cause += Made.Example.empty() ? ", which can move results on other inputs"
                                : ", which moves results";
  if (Made.Gain.Low > SmallestGain &&
      (!Whole.Offer || Made.Gain.Ratio > Whole.Offer->Gain.Ratio))
    Whole.Offer = std::move(Made);
  return Drop(TriedCandidate::MovesRounding, Cause);
}

} // namespace loopsmith::assist

#include "assist/optimize/evaluate/Evaluator.h"

#include "assist/optimize/evaluate/BuildSteps.h"
#include "assist/optimize/evaluate/PatchCheck.h"
#include "assist/optimize/evaluate/RoundingOffers.h"
#include "assist/optimize/evaluate/Trial.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// Of the time that is left.
constexpr double ShareOfOneTrial = 0.4;

EditsByFile Stage::edits() const {
  EditsByFile All;
  for (const Change &Each : Changes)
    for (const auto &[Name, Part] : Each.Parts)
      for (const auto &[File, Edits] : Part)
        llvm::append_range(All[File], Edits);
  return All;
}

Settings Stage::settings() const {
  Settings All;
  for (const Change &Each : Changes)
    All.add(Each.With);
  return All;
}

Error Evaluator::start() {
  History.push_back({{}, Runner.original(), Runner.originalSeconds()});
  return Notes.open(Runner);
}

double Evaluator::spareSeconds(std::optional<double> Next) const {
  double Rounds = std::max(2 * FewestRounds, best().Rounds);
  double Round =
      Runner.costOf(std::min(Next.value_or(best().Seconds), best().Seconds));
  for (const Stage &Each : History)
    Round += Runner.costOf(Each.Seconds);
  return Runner.secondsLeft() - Runner.Builds.fullSeconds() -
         std::min(Rounds * Round, std::max(1.2 * FewestRounds * Round,
                                           Runner.Options.BudgetSeconds / 4));
}

static bool haveSameProducts(const Build &A, const Build &B) {
  auto Read = [](const std::string &Path) {
    return llvm::expectedToOptional(readFile(Path));
  };
  return A.Environment == B.Environment &&
         llvm::all_of(A.Products, [&](const std::string &Path) {
           return Read(A.Folder + Path) == Read(B.Folder + Path);
         });
}

Expected<std::optional<Stage>>
Evaluator::prepare(const Stage &Base, const Change &New, TriedCandidate &Log) {
  auto Drop = [&](StringRef Verdict, const std::string &Detail) {
    Log.Verdict = Verdict;
    Log.Detail = Runner.Space.intoProject(Detail);
    return std::nullopt;
  };
  Stage Made = Base;
  Made.Changes.push_back(New);
  if (New.Parts.empty() && !New.With.changesBuild() &&
      New.Origin.Step.empty()) {
    Made.Built.Environment = Made.settings().Environment;
  } else if (Error Failed = buildStage(Runner, Made)) {
    std::string Cause = toString(std::move(Failed));
    if (Error Stopped = Runner.checkStop())
      return Stopped;
    return Drop("failed-build", Cause);
  }
  for (size_t Input = 0; Input < Runner.Options.Inputs.size(); ++Input) {
    Expected<RunResult> Run =
        Runner.run(Made.Built, {true, false, true, Input});
    if (!Run)
      return Run.takeError();
    Made.Deviation = std::max(Made.Deviation, Run->Deviation);
    if (Input == 0)
      Made.Seconds = Run->Seconds;
    if (Run->Verdict == RunResult::Good)
      continue;
    Log.MayOnlyRound = Run->Verdict == RunResult::Differs;
    return Drop(Run->fault(), Run->Problem);
  }
  Drop("unfinished", "");
  return Made;
}

/// Empty if there is none. An input is cleared by an interval above a small
/// loss, or at last by a mean that is.
Expected<std::string> Evaluator::findLosingInput(const Stage &New) {
  constexpr double SmallLoss = 0.97;
  for (size_t Input = 1; Input < Runner.Options.Inputs.size(); ++Input) {
    std::string Name = quoteForShell(Runner.Options.Inputs[Input]), Problem;
    Rounds Times(After + 1);
    auto Time = [&](size_t Who) -> Expected<double> {
      Expected<RunResult> Run = Runner.run(
          Who == After ? New.Built : best().Built, {false, false, true, Input});
      if (!Run)
        return Run.takeError();
      if (Run->Verdict != RunResult::Good)
        Problem = Run->Problem;
      return Run->Seconds;
    };
    Speedup Gain;
    do {
      if (Error Failed = Times.add(Time))
        return Failed;
      if (Times.count() >= FewestRounds)
        Gain = pairedSpeedup(Times.of(Before), Times.of(After));
    } while (Times.count() < FewestRounds ||
             (Gain.Low < SmallLoss && Gain.High > 1 &&
              Times.count() < UsualRounds && spareSeconds() > 0));
    if (!Problem.empty())
      return "as '" + Name + "', " + Problem;
    if (Gain.Low < SmallLoss && Gain.Ratio < 1 / SmallestGain)
      return llvm::formatv("as '{0}' it gives {1:f2}x ({2:f2} to {3:f2})", Name,
                           Gain.Ratio, Gain.Low, Gain.High);
  }
  return "";
}

/// The checks that are too dear for every candidate.
Error Evaluator::checkWinner(const Stage &New, TriedCandidate &Log) {
  Log.Verdict = "unfinished";
  if (!New.Changes.back().Parts.empty()) {
    if (Error Failed =
            Others.differenceOnThreads(New.edits(), New.settings(), New.Built)
                .moveInto(Log.Detail))
      return Failed;
    if (!Log.Detail.empty())
      Log.Verdict = "wrong-output";
    else if (Error Failed = checkMachineCode(Runner, New.edits(), Log))
      return Failed;
  }
  if (Log.Detail.empty() && New.Changes.back().With.changesBuild())
    checkFlags(Runner, best().Built, New.Built, Log);
  if (!Log.Detail.empty())
    return Error::success();
  if (Error Failed = findLosingInput(New).moveInto(Log.Detail))
    return Failed;
  Log.Verdict = Log.Detail.empty() ? "kept" : "loses-on-input";
  return Error::success();
}

Error Evaluator::compete(Stage &New, TriedCandidate &Log) {
  if (haveSameProducts(New.Built, best().Built)) {
    Log.Verdict = "pruned";
    Log.Detail = "the program comes out the same";
    return Error::success();
  }
  std::vector<double> Own;
  auto Time = [&](size_t Who) -> Expected<double> {
    if (Who == After && !Log.Detail.empty())
      return best().Seconds;
    Expected<RunResult> Run =
        Runner.run(Who == After ? New.Built : best().Built);
    if (!Run)
      return Run.takeError();
    if (Run->Verdict != RunResult::Good && Who != After)
      return failure("a version that had passed failed in a later run: " +
                     Run->Problem);
    if (Run->Verdict != RunResult::Good) {
      Log.Verdict = Run->fault();
      Log.Detail = Run->Problem;
    }
    if (Who == After)
      Own.push_back(Run->Seconds);
    return Run->Seconds;
  };
  Expected<TrialResult> Trial = runTrial(
      Time,
      [&] {
        return Log.Detail.empty() &&
               spareSeconds(New.Seconds) > 3 * best().Seconds;
      },
      std::clamp<double>(ShareOfOneTrial * spareSeconds() /
                             (3 * best().Seconds),
                         UsualRounds, MostRounds));
  if (!Trial || !Log.Detail.empty())
    return Trial.takeError();
  New.Seconds = median(Own);
  Log.Gain = Trial->Gain;
  Log.Control = Trial->Control;
  Log.Verdict = "no-gain";
  return Trial->Won ? checkWinner(New, Log) : Error::success();
}

Error Evaluator::challenge(const Change &New, TriedCandidate &Log) {
  std::string Key = "trial " + New.Key;
  for (const Change &Each : best().Changes)
    Key += "\non " + Each.Key;
  TriedCandidate Earlier;
  bool IsKnown = Notes.recall(Key, Earlier);
  std::optional<Stage> Made;
  if (!IsKnown || Earlier.Verdict == "kept")
    if (Error Failed = prepare(best(), New, Log).moveInto(Made))
      return Failed;
  if (IsKnown && (Made || Earlier.Verdict != "kept")) {
    Log = Earlier;
    // The earlier search may have checked less.
    if (Made)
      if (Error Failed = checkWinner(*Made, Log))
        return Failed;
  } else if (Made) {
    Log.FirstRatio = best().Seconds / Made->Seconds;
    if (Error Failed = compete(*Made, Log))
      return Failed;
  }
  HasRefuted |=
      Earlier.Verdict == "kept" &&
      llvm::is_contained({"wrong-output", "moves-rounding"}, Log.Verdict);
  if (Log.MayOnlyRound && New.isSourceOnly() && !Runner.Options.Allowed) {
    Stage Whole = best();
    Whole.Changes.push_back(New);
    if (Error Failed = considerOffer(*this, Whole.edits(), Log))
      return Failed;
  }
  if (!Log.Detail.empty())
    Runner.Options.Progress("  " + Log.Transformations +
                            ": dropped: " + Log.Detail);
  else if (Log.Gain && Log.Control)
    Runner.Options.Progress(llvm::formatv(
        "  {0}: {1:f2}x ({2:f2} to {3:f2}), control {4:f2}x, {5} rounds",
        Log.Verdict == "kept" ? "kept"
        : Log.Gain->High < 1  ? "slower"
                              : "not clear of noise",
        Log.Gain->Ratio, Log.Gain->Low, Log.Gain->High, Log.Control->Ratio,
        Log.Gain->Pairs));
  if (Made && Log.Verdict == "kept") {
    Made->Rounds =
        std::max(Made->Rounds, roundsToConfirm(Log.Gain.value_or(Speedup())));
    History.push_back(std::move(*Made));
  } else if (Made && Made->Built.Folder != best().Built.Folder) {
    Runner.Builds.discard(Made->Built);
  }
  // A trial that the budget cut short has settled nothing.
  if (Log.Verdict != "kept" && spareSeconds() < 3 * best().Seconds)
    return Error::success();
  return Notes.note(Key, Log);
}

} // namespace loopsmith::assist

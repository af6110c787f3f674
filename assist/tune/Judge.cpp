#include "assist/tune/Judge.h"

#include "assist/tune/BuildSteps.h"
#include "assist/tune/Trial.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// Of the time that is left.
constexpr double ShareOfOneTrial = 0.4;

static const Settings NoContraction = {{"-ffp-contract=off"}, {}, {}};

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

Error Judge::start() {
  History.push_back({{}, Runner.original(), Runner.originalSeconds()});
  return Notes.open(Runner);
}

double Judge::spareSeconds(std::optional<double> Next) const {
  double Rounds = std::max(2 * FewestRounds, best().Rounds);
  double Round = std::min(Next.value_or(best().Seconds), best().Seconds);
  for (const Stage &Each : History)
    Round += Each.Seconds;
  return Runner.secondsLeft() - Runner.Builds.fullSeconds() -
         std::min(Rounds * Round, std::max(1.2 * FewestRounds * Round,
                                           Runner.Options.BudgetSeconds / 4));
}

Error Judge::learnUncontracted() {
  if (!Uncontracted.empty())
    return Error::success();
  Runner.Options.Progress("  the output differs; building both sides with "
                          "-ffp-contract=off");
  Uncontracted.resize(Runner.Options.Inputs.size());
  auto Plain = llvm::expectedToOptional(Runner.Builds.build({}, NoContraction));
  for (size_t Input = 0; Plain && Input < Uncontracted.size(); ++Input) {
    Expected<RunResult> Run = Runner.run(*Plain, {true, false, false, Input});
    if (!Run)
      return Run.takeError();
    if (Run->Verdict <= RunResult::Differs)
      Uncontracted[Input] = Runner.reference(Input).withValuesOf(Run->Produced);
  }
  return Runner.checkStop();
}

bool Judge::hasTimeForProof() const {
  return spareSeconds() >=
         (Uncontracted.empty() ? 3 : 1) * Runner.Builds.fullSeconds();
}

Expected<bool> Judge::movesOnlyFusedOperations(const EditsByFile &Edits) {
  if (Runner.Options.Allowed || !hasTimeForProof())
    return false;
  if (Error Failed = learnUncontracted())
    return Failed;
  if (llvm::is_contained(Uncontracted, std::nullopt))
    return false;
  auto New =
      llvm::expectedToOptional(Runner.Builds.build(Edits, NoContraction));
  bool IsSame = New.has_value();
  for (size_t Input = 0; IsSame && Input < Uncontracted.size(); ++Input) {
    Expected<RunResult> Run = Runner.run(*New, {true, false, false, Input});
    if (!Run)
      return Run.takeError();
    IsSame = Run->Verdict <= RunResult::Differs &&
             !Uncontracted[Input]->difference(Run->Produced);
  }
  if (New)
    Runner.Builds.discard(*New);
  return IsSame;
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
Judge::prepare(const Stage &Base, const Change &New, TriedCandidate &Log) {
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
  Made.Built.Moved = Base.Built.Moved;
  bool HasMoved = false;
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
    std::optional<Reference> Moved;
    if (Run->Verdict == RunResult::Differs && New.isSourceOnly())
      Moved = Runner.reference(Input).withValuesOf(Run->Produced);
    if (!Moved)
      return Drop(Run->fault(), Run->Problem);
    Made.Built.Moved[Input] = std::make_shared<Reference>(std::move(*Moved));
    Drop(Run->fault(), Run->Problem);
    HasMoved = true;
  }
  if (HasMoved && !Runner.Options.Allowed && !hasTimeForProof())
    return Drop("unfinished", "its digits differ, and there was no time to see "
                              "whether contraction is the cause");
  if (HasMoved)
    Made.MovedLine = Log.Detail;
  Expected<bool> IsRight =
      HasMoved ? movesOnlyFusedOperations(Made.edits()) : Expected<bool>(true);
  if (!IsRight)
    return IsRight.takeError();
  if (!*IsRight)
    return std::nullopt;
  Drop("unfinished", "");
  return Made;
}

/// Empty if there is none. An input is cleared by an interval above a small
/// loss, or at last by a mean that is.
Expected<std::string> Judge::findLosingInput(const Stage &New) {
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

Error Judge::compete(Stage &New, TriedCandidate &Log) {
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
  if (Trial->Won)
    if (Error Failed = findLosingInput(New).moveInto(Log.Detail))
      return Failed;
  Log.Verdict = !Trial->Won          ? "no-gain"
                : Log.Detail.empty() ? "kept"
                                     : "loses-on-input";
  return Error::success();
}

Error Judge::challenge(const Change &New, TriedCandidate &Log) {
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
  } else if (Made) {
    Log.FirstRatio = best().Seconds / Made->Seconds;
    if (Error Failed = compete(*Made, Log))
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

#include "assist/optimize/evaluate/WholeRuns.h"

#include "analysis/statistics/Distribution.h"
#include "assist/optimize/evaluate/BuildSteps.h"
#include "assist/optimize/evaluate/PatchCheck.h"
#include "assist/optimize/evaluate/RaceDetector.h"
#include "assist/optimize/evaluate/RoundingOffers.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

Settings Stage::settings() const {
  Settings All;
  for (const Change &Each : Changes)
    All.add(Each.With);
  return All;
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

static bool needsBuild(const Change &Each) {
  return !Each.Parts.empty() || Each.With.changesBuild() ||
         !Each.Origin.Step.empty();
}

Expected<Stage *> WholeRuns::stageOf(ArrayRef<Change> Program,
                                     TriedCandidate &Log) {
  std::vector<Change> Sorted = inBuildOrder(Program);
  std::string Key = keyOf(Sorted);
  if (Sorted.empty())
    Stages.try_emplace(Key,
                       Stage{{}, Runner.original(), Runner.originalSeconds()});
  if (auto Known = Stages.find(Key); Known != Stages.end())
    return &Known->second;
  auto Drop = [&](TriedCandidate::Kind Why, const std::string &Detail) {
    Log.reject(Why, Runner.Space.intoProject(Detail));
    return nullptr;
  };
  ArrayRef<Change> Earlier = ArrayRef(Sorted).drop_back();
  Stage Made{Earlier};
  // The stage before has the build to use, or the profile that PGO has made.
  if (!needsBuild(Sorted.back()) ||
      (!Earlier.empty() && !Earlier.back().Origin.Step.empty())) {
    Expected<Stage *> Base = stageOf(Earlier, Log);
    if (!Base || !*Base)
      return Base;
    Made = **Base;
  }
  Made.Changes.push_back(Sorted.back());
  if (!needsBuild(Sorted.back())) {
    Made.Built.Environment = Made.settings().Environment;
  } else if (Error Failed = buildStage(Runner, Made)) {
    std::string Cause = toString(std::move(Failed));
    if (Error Stopped = Runner.checkStop())
      return Stopped;
    return Drop(TriedCandidate::FailedBuild, Cause);
  }
  for (size_t Input = 0;
       Runner.runsWhole() && Input < Runner.Options.Inputs.size(); ++Input) {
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
    if (needsBuild(Sorted.back()))
      Runner.Builds.discard(Made.Built);
    return Drop(Run->fault(), Run->Problem);
  }
  return &Stages.emplace(Key, std::move(Made)).first->second;
}

void WholeRuns::discard(ArrayRef<Change> Program) {
  auto Own = Stages.extract(keyOf(inBuildOrder(Program)));
  if (Own &&
      llvm::none_of(Stages,
                    [&](auto &Each) {
                      return Each.second.Built.Folder ==
                             Own.mapped().Built.Folder;
                    }) &&
      Own.mapped().Built.Folder != Runner.original().Folder)
    Runner.Builds.discard(Own.mapped().Built);
}

/// Empty if there is none. An input is cleared by an interval above a small
/// loss, or at last by a mean that is.
Expected<std::string> WholeRuns::findLosingInput(const Stage &Best,
                                                 const Stage &New) {
  constexpr double SmallLoss = 0.97;
  for (size_t Input = 1; Input < Runner.Options.Inputs.size(); ++Input) {
    std::string Name = quoteForShell(Runner.Options.Inputs[Input]), Problem;
    Rounds Times(After + 1);
    auto Time = [&](size_t Who) -> Expected<double> {
      Expected<RunResult> Run = Runner.run(
          Who == After ? New.Built : Best.Built, {false, false, true, Input});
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
    } while (
        Times.count() < FewestRounds ||
        (Gain.Low < SmallLoss && Gain.High > 1 && Times.count() < UsualRounds &&
         Runner.secondsLeft() > MostRounds * Runner.originalSeconds(Input)));
    if (!Problem.empty())
      return "as '" + Name + "', " + Problem;
    if (Gain.Low < SmallLoss && Gain.Ratio < 1 / SmallestGain)
      return llvm::formatv("as '{0}' it gives {1:f2}x ({2:f2} to {3:f2})", Name,
                           Gain.Ratio, Gain.Low, Gain.High);
  }
  return "";
}

/// Whether \p Edits start threads, or change when threads wait for each other.
static bool hasNewOpenMp(ArrayRef<Change> Changes) {
  auto Mends = [](StringRef Name) {
    return changesOpenMp({Name.split('(').first.str(), {}});
  };
  return startsThreads(editsOf(Changes)) ||
         llvm::any_of(Changes, [&](const Change &Each) {
           bool Found = llvm::any_of(Each.Origin.Apply, Mends);
           for (const Winners &Chosen : {Each.Rewrites, Each.TriedRewrite})
             for (auto [Nest, Own] : Chosen)
               Found |= llvm::any_of(Own->Steps, [&](const Step &Made) {
                 return Mends(Made.What.Name);
               });
           return Found;
         });
}

/// The checks that are too dear for every candidate. Rewrites that were proved
/// in place have had them there, and get them again only if runs are cheap.
Error WholeRuns::checkWinner(const Stage &Best, const Stage &New,
                             TriedCandidate &Log) {
  constexpr double RunsOfChecks = 8, MostOfTimeLeft = 0.3;
  Log.Verdict = TriedCandidate::Unfinished;
  bool HasEdits = false, HasUnprovedEdits = false, HasFlags = false;
  for (const Change &Each : New.Changes)
    if (llvm::none_of(Best.Changes,
                      [&](auto &Old) { return Old.Key == Each.Key; })) {
      HasEdits |= !Each.Parts.empty();
      HasUnprovedEdits |= !Each.Parts.empty() && Each.Rewrites.empty();
      HasFlags |= Each.With.changesBuild();
    }
  if (HasEdits && hasNewOpenMp(New.Changes)) {
    Expected<RaceCheck> Found = findRace(Runner, New.edits(), New.settings());
    if (!Found)
      return Found.takeError();
    if (!Found->Race.empty()) {
      Log.reject(TriedCandidate::WrongOutput, Found->Race);
      return Error::success();
    }
    RaceSummary = Found->Summary;
  }
  if (!HasUnprovedEdits && !HasFlags && HasEdits &&
      (!Runner.runsWhole() || RunsOfChecks * Runner.originalSeconds() >
                                  MostOfTimeLeft * Runner.secondsLeft())) {
    Log.Verdict = TriedCandidate::Kept;
    return Error::success();
  }
  if (HasEdits) {
    if (Error Failed =
            Others.differenceOnThreads(New.edits(), New.settings(), New.Built)
                .moveInto(Log.Detail))
      return Failed;
    if (!Log.Detail.empty())
      Log.Verdict = TriedCandidate::WrongOutput;
  }
  if (Log.Detail.empty() && HasUnprovedEdits)
    if (Error Failed = checkMachineCode(Runner, New.edits(), Log))
      return Failed;
  if (Log.Detail.empty() && HasFlags)
    checkFlags(Runner, Best.Built, New.Built, Log);
  if (!Log.Detail.empty())
    return Error::success();
  if (Error Failed = findLosingInput(Best, New).moveInto(Log.Detail))
    return Failed;
  Log.Verdict =
      Log.Detail.empty() ? TriedCandidate::Kept : TriedCandidate::LosesOnInput;
  return Error::success();
}

Error WholeRuns::admit(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                       TriedCandidate &Log) {
  Stage *Old = nullptr, *New = nullptr;
  if (Error Failed =
          stageOf(Runner.runsWhole() ? Best : ArrayRef<Change>(), Log)
              .moveInto(Old))
    return Failed;
  if (Error Failed = Old ? stageOf(Rival, Log).moveInto(New) : Error::success())
    return Failed;
  if (!New)
    return Error::success();
  if (Log.Gain)
    New->Rounds = std::max(Old->Rounds, roundsToConfirm(*Log.Gain));
  return checkWinner(*Old, *New, Log);
}

Error WholeRuns::compare(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                         double MostSeconds, TriedCandidate &Log) {
  double End = monotonicSeconds() + MostSeconds;
  Stage *Old = nullptr, *New = nullptr;
  if (Error Failed = stageOf(Best, Log).moveInto(Old))
    return Failed;
  if (Error Failed = Old ? stageOf(Rival, Log).moveInto(New) : Error::success())
    return Failed;
  if (New && haveSameProducts(New->Built, Old->Built))
    Log.reject(TriedCandidate::Pruned, "the program comes out the same");
  if (New && !Log.isRejected()) {
    Log.FirstRatio = Old->Seconds / New->Seconds;
    auto Time = [&](size_t Who) -> Expected<double> {
      Expected<RunResult> Run =
          Runner.run(Who == After ? New->Built : Old->Built);
      if (!Run)
        return Run.takeError();
      if (Run->Verdict != RunResult::Good && Who != After)
        return failure("a version that had passed failed in a later run: " +
                       Run->Problem);
      if (Run->Verdict != RunResult::Good)
        Log.reject(Run->fault(), Run->Problem);
      return Run->Seconds;
    };
    Rounds &Times =
        OpenTrials
            .try_emplace(keyOf(Best) + "\n" + keyOf(Rival), BeforeAgain + 1)
            .first->second;
    if (Error Failed = runTrial(
            Times, Time,
            [&] {
              return End - monotonicSeconds() >
                     (BeforeAgain + 1) * Old->Seconds;
            },
            Log))
      return Failed;
    New->Seconds = median(Times.of(After));
  }
  if (Log.Verdict == TriedCandidate::Kept)
    if (Error Failed = admit(Best, Rival, Log))
      return Failed;
  if (Log.Verdict != TriedCandidate::Kept &&
      Log.Verdict != TriedCandidate::Inconclusive)
    discard(Rival);
  if (!Log.MayOnlyRound || Runner.Options.Allowed ||
      !llvm::all_of(Rival, [](auto &Each) { return Each.isSourceOnly(); }))
    return Error::success();
  return considerOffer(*this, Stage{Rival}.edits(), Log);
}

} // namespace loopsmith::assist

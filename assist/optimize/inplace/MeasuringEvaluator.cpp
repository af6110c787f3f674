#include "assist/optimize/inplace/MeasuringEvaluator.h"

#include "assist/edit/Diff.h"
#include "assist/optimize/evaluate/Confirmation.h"
#include "assist/optimize/evaluate/PatchCheck.h"
#include "assist/optimize/evaluate/Patches.h"
#include "assist/optimize/evaluate/RaceDetector.h"
#include "assist/optimize/evaluate/RoundingOffers.h"
#include "assist/optimize/evaluate/ThreadGain.h"
#include "assist/optimize/inplace/PatchPace.h"

namespace loopsmith::assist {

/// A short trial has so many runs. Its confirmation has so many rounds.
constexpr double RunsOfTrial = 3 * FewestRounds + 2,
                 RoundsToConfirm = FewestRounds + 1.5;

/// Of the budget. A patch that was proved in place can do without rounds that
/// cost more.
constexpr double MostForPatch = 0.2;

bool MeasuringEvaluator::fitsRounds() const {
  return Runner.runsWhole() && RoundsToConfirm * runSeconds() <
                                   MostForPatch * Runner.Options.BudgetSeconds;
}

std::string MeasuringEvaluator::whyNoComparison() const {
  return Runner.runsWhole() ? Runner.whyNoOutput()
                            : "no whole run fits the budget";
}

double MeasuringEvaluator::runSeconds() const {
  return Runner.costOf(Runner.originalSeconds());
}

Error MeasuringEvaluator::survey() {
  constexpr double MostForTrial = 0.4;
  if (Error Failed = Timers.survey())
    return Failed;
  for (HotNest &Hot : Timers.Nests)
    if (Hot.WhyNotInPlace.empty() && !Hot.WhyUnchecked.empty() &&
        !whyNoComparison().empty())
      Hot.WhyNotInPlace = Hot.WhyUnchecked;
  Parts.emplace(Timers);
  bool IsDear = (RunsOfTrial + 2 * RoundsToConfirm) * runSeconds() >
                MostForTrial * Runner.Options.BudgetSeconds;
  if (Runner.runsWhole() &&
      (!Parts->whyNoTrial({}).empty() ||
       (Runner.whyNoOutput().empty() &&
        (!IsDear || 2 * Parts->runSeconds() > runSeconds()))))
    Parts.reset();
  return Error::success();
}

double MeasuringEvaluator::spareSeconds(ArrayRef<Change> Kept,
                                        bool HasOpenNests) const {
  constexpr double ReportSeconds = 1.5;
  double Budget = Runner.Options.BudgetSeconds, Reserved = ReportSeconds;
  double Tried =
      llvm::count_if(Kept, [](auto &Each) { return Each.Rewrites.empty(); });
  bool HasPatch = HasOpenNests || Tried < Kept.size();
  double Run = Runner.runsWhole() ? runSeconds() : 0;
  if (HasOpenNests)
    Reserved += Timers.proofSeconds() + Timers.Surveyed.BuildSeconds +
                Run * Runner.Options.Inputs.size();
  // New teams are checked on other numbers of threads, and for races.
  if (HasOpenNests && Runner.Threads > 1)
    Reserved += raceCheckSeconds(Runner) +
                threadCountsFor(true).size() *
                    (fitsRounds() ? Run : Timers.Surveyed.reachSeconds());
  if (llvm::any_of(Kept, [](auto &Each) { return Each.With.changesBuild(); }))
    Reserved += (HasOpenNests + HasPatch) * Runner.Builds.fullSeconds();
  if (Parts && Tried)
    Reserved += Run + Tried * (2 * RoundsToConfirm * Parts->runSeconds() +
                               Timers.Surveyed.BuildSeconds);
  else if (Tried)
    Reserved +=
        std::max(RoundsToConfirm * (Tried + HasPatch + 1) * Run,
                 std::min(2 * RoundsToConfirm * (Tried + HasPatch + 1) * Run,
                          MostForPatch * Budget));
  else if (HasPatch && fitsRounds())
    Reserved += std::min(4 * RoundsToConfirm * Run, MostForPatch * Budget);
  if (HasPatch && (Tried ? Parts.has_value() : !fitsRounds()))
    Reserved += paceSeconds(Timers);
  return Runner.secondsLeft() - Reserved;
}

size_t MeasuringEvaluator::linesOf(const EditsByFile &Edits) const {
  size_t Lines = 0;
  for (const auto &[Path, Own] : Edits) {
    std::string Text = Runner.Space.originalText(Path).value_or("");
    Lines += changedLines(Text, applyEdits(Text, Own).Text);
  }
  return Lines;
}

PatchSeries MeasuringEvaluator::seriesOf(ArrayRef<Change> Program) const {
  return assist::seriesOf(Runner.Space, Timers.Nests, Program);
}

/// If they fail together, each is looked at alone.
Error MeasuringEvaluator::inspect(const Winners &Chosen) {
  std::map<std::string, Winners> ByFile;
  for (auto [Nest, Own] : Chosen)
    ByFile[Timers.Nests[Nest].Loop.Position.File][Nest] = Own;
  for (const auto &[File, Together] : ByFile) {
    TriedCandidate Found;
    if (Error Failed = checkMachineCode(Runner, Timers.Nests, Together, Found))
      return Failed;
    for (auto [Nest, Own] : Found.isRejected() ? Together : Winners()) {
      if (Together.size() > 1) {
        if (Error Failed = inspect({{Nest, Own}}))
          return Failed;
        continue;
      }
      Own->Log.reject(Found.Verdict, Found.Detail);
      Own->Log.MayOnlyRound = Found.MayOnlyRound;
    }
  }
  return Runner.checkStop();
}

Error MeasuringEvaluator::prove(const Winners &Chosen, double MostSeconds) {
  EditsByFile Edits = editsOf(Timers.Nests, Chosen);
  std::vector<unsigned> Counts;
  if (Whole.Others.threadingOf(Edits) == OtherConditions::Threading::Built)
    Counts = threadCountsFor(startsThreads(Edits));
  if (startsThreads(Edits) && llvm::all_of(Chosen, [&](const auto &Each) {
        return Timers.Nests[Each.first].WhyUnchecked.empty();
      }))
    CheckedOn.insert(Counts.begin(), Counts.end());
  llvm::erase(Counts, Runner.Threads);
  if (Error Failed = Timers.prove(Chosen, Counts, MostSeconds))
    return Failed;
  for (auto [Nest, Own] : Chosen)
    if (Own->Log.Verdict == TriedCandidate::Kept && !Own->Log.Checks &&
        !whyNoComparison().empty())
      Own->Log.reject(TriedCandidate::Unconfirmed,
                      "it could not be checked in place, since " +
                          Timers.Nests[Nest].WhyUnchecked + "; and " +
                          whyNoComparison());
  return Error::success();
}

/// Only whole runs can show how far the results move.
Error MeasuringEvaluator::offer(const Winners &Inexact, const Winners &Exact) {
  if (!whyNoComparison().empty() || Runner.Options.Allowed)
    return Error::success();
  Expected<Winners> Fused = Timers.findAgreeing(Inexact, {{NoFusing}, {}, {}});
  if (!Fused || Fused->empty())
    return Fused.takeError();
  Winners All = *Fused;
  All.insert(Exact.begin(), Exact.end());
  TriedCandidate Found;
  if (Error Failed = considerOffer(Whole, editsOf(Timers.Nests, All), Found))
    return Failed;
  for (auto [Nest, Own] : Found.isRejected() ? *Fused : Winners()) {
    Own->Log.reject(Found.Verdict, Found.Detail);
    Own->Log.Gain = Found.Gain;
  }
  return Error::success();
}

std::string MeasuringEvaluator::whyNoTrial(const Change &New) const {
  if (Parts && Parts->whyNoTrial(New).empty())
    return "";
  if (Parts && Runner.whyNoOutput().empty())
    return Parts->whyNoTrial(New);
  return Runner.whyNoOutput();
}

double MeasuringEvaluator::trialSeconds(const Change &New) const {
  double Builds = !New.Origin.Step.empty()  ? 2 * Runner.Builds.fullSeconds()
                  : New.With.changesBuild() ? Runner.Builds.fullSeconds()
                  : !New.Parts.empty() || Parts ? Timers.Surveyed.BuildSeconds
                                                : 0;
  return Builds + (RunsOfTrial + RoundsToConfirm * (Parts ? 2 : 1)) *
                      (Parts ? Parts->runSeconds() : runSeconds());
}

static std::vector<Change> sourceChangesOf(ArrayRef<Change> Program) {
  std::vector<Change> Found;
  llvm::copy_if(Program, std::back_inserter(Found),
                [](auto &Each) { return Each.isSourceOnly(); });
  return Found;
}

Error MeasuringEvaluator::admit(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                                TriedCandidate &Log) {
  if (!Parts)
    return Whole.admit(Best, Rival, Log);
  std::vector<Change> Old = sourceChangesOf(Best), New = sourceChangesOf(Rival);
  return keyOf(Old) == keyOf(New) ? Parts->admit(Best, Rival, Log)
                                  : Whole.admit(Old, New, Log);
}

Error MeasuringEvaluator::compare(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                                  double MostSeconds, TriedCandidate &Log) {
  return Parts ? Parts->compare(Best, Rival, MostSeconds, Log)
               : Whole.compare(Best, Rival, MostSeconds, Log);
}

Error MeasuringEvaluator::confirm(ArrayRef<Change> Given, Optimization &Result,
                                  Fates &Into) {
  constexpr double RunsToConfirm = 2 * RoundsToConfirm;
  std::vector<Change> Kept = inBuildOrder(Given);
  bool IsByParts = !Runner.runsWhole() ||
                   (Parts && sourceChangesOf(Kept).size() < Kept.size());
  auto Patch =
      llvm::find_if(Kept, [](auto &Each) { return !Each.Rewrites.empty(); });
  if (Patch != Kept.end()) {
    Patch->Projected = projectGain(Timers.Nests, Patch->Rewrites);
    TriedCandidate &Fate = Into[Patch->Key];
    if (IsByParts ||
        (!fitsRounds() && Runner.secondsLeft() < RunsToConfirm * runSeconds()))
      if (Error Failed =
              checkPace(Timers, *Patch, Fate).moveInto(Result.PatchPace))
        return Failed;
    if (Fate.Verdict == TriedCandidate::Unconfirmed) {
      Result.Warnings.push_back("the patch was dropped in the confirmation: " +
                                Fate.Detail);
      Kept.erase(Patch);
    }
  }
  if (Error Failed =
          IsByParts ? confirmByParts(Kept, Result, Into)
                    : assist::confirm(Whole, Timers.Nests, Kept, Result, Into))
    return Failed;
  llvm::erase_if(Kept, [&](const Change &Each) {
    return !Each.isSourceOnly() || !Into.count(Each.Key) ||
           Into[Each.Key].Verdict != TriedCandidate::Kept;
  });
  if (Result.Fastest.Patch.empty())
    return Error::success();
  Result.Threads.RaceCheck = Whole.RaceSummary;
  if (!startsThreads(editsOf(Kept)))
    return Error::success();
  Result.Threads.ComparedOn = CheckedOn;
  Result.Threads.ComparedOn.merge(std::set(Whole.Others.ComparedOn));
  return splitGain(Whole, Timers.Nests, Kept, Result);
}

/// The patch has been built and, if a whole run fits, compared. It stands on
/// its proof.
Error MeasuringEvaluator::confirmByParts(std::vector<Change> Kept,
                                         Optimization &Result, Fates &Into) {
  std::vector<Change> Patch = sourceChangesOf(Kept);
  if (TriedCandidate Fate; Runner.runsWhole()) {
    Expected<Stage *> All = Whole.stageOf(Kept, Fate);
    if (!All)
      return All.takeError();
    for (const Change &Each :
         *All ? ArrayRef<Change>() : ArrayRef(Kept).drop_front(Patch.size()))
      Into[Each.Key] = Fate;
    if (!*All)
      Kept = Patch;
  }
  Optimization Settings;
  if (Error Failed = Parts->confirm(Kept, Settings, Into))
    return Failed;
  if (!Patch.empty()) {
    TriedCandidate &Fate = Into[Patch[0].Key];
    Expected<Stage *> Built = Whole.stageOf(Patch, Fate);
    if (!Built)
      return Built.takeError();
    Fate.Verdict = TriedCandidate::Kept;
    Result.Projected = Patch[0].Projected;
    Result.Shares.push_back({"patch", *Result.Projected});
    Result.Shares.back().IsProjected = true;
    addPatches(Runner, Timers.Nests, Patch, *Built ? &(*Built)->Built : nullptr,
               Result);
  }
  llvm::append_range(Result.Shares, Settings.Shares);
  llvm::append_range(Result.Warnings, Settings.Warnings);
  Result.PaceCheck = Settings.PaceCheck;
  for (const Share &Each : Result.Shares)
    Result.Total = Result.Total ? *Result.Total * Each.Gain : Each.Gain;
  Result.IsProjected = Result.Total.has_value();
  return Error::success();
}

void MeasuringEvaluator::report(Optimization &Result) const {
  Result.SeenSeconds = Timers.Seen.Seconds;
  Result.SawEnd = Timers.Seen.SawEnd;
  Result.Deviation = std::max(Result.Deviation, Timers.Deviation);
  llvm::append_range(Result.Warnings, Whole.Others.Warnings);
  if (Whole.Offer && (Result.Fastest.Patch.empty() ||
                      Whole.Offer->Gain.Ratio > Result.Shares[0].Gain.High))
    Result.Offer = Whole.Offer;
}

} // namespace loopsmith::assist

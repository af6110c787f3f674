#include "assist/optimize/inplace/PartialRuns.h"

#include "assist/optimize/evaluate/PatchCheck.h"
#include "assist/optimize/evaluate/Settings.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace loopsmith::assist {

PartialRuns::PartialRuns(InPlace &Timers)
    : Timers(Timers), Runner(Timers.Runner) {
  constexpr double FewestInstances = 4, LeastShare = 0.02, OfBudget = 0.004;
  // The pace is taken over about so many seconds, after so many of warming up.
  const double PaceSeconds = std::clamp(OfBudget * Runner.Options.BudgetSeconds,
                                        0.3, 10.0),
               WarmUpSeconds = PaceSeconds / 4;
  for (auto [Index, Hot] : llvm::enumerate(Timers.Nests)) {
    const NestPace &Pace = Timers.Surveyed.Paces[Index];
    if (Clock || !Hot.WhyNotInPlace.empty() || !Hot.WhyUnchecked.empty() ||
        Pace.IsConcurrent || Pace.Instances < FewestInstances ||
        Hot.ElapsedShare < LeastShare)
      continue;
    double Period = Pace.period();
    Clock = Index;
    From = std::ceil(WarmUpSeconds / Period);
    To = From + std::max(std::ceil(PaceSeconds / Period), 2.0);
    RunSeconds = Pace.ReachSeconds + To * Period;
  }
  if (!Clock)
    WhyNoClock =
        "no hot nest runs often enough to set the pace of a part of one";
}

std::string PartialRuns::whyNoTrial(const Change &New) const {
  if (!New.Parts.empty() || !New.Origin.Step.empty() || New.Origin.MayRound)
    return "only whole runs can judge it, and none fits the budget";
  return WhyNoClock.empty() ? ""
                            : "no whole run fits the budget, and " + WhyNoClock;
}

Expected<const HarnessBuild *> PartialRuns::buildOf(ArrayRef<Change> Program,
                                                    TriedCandidate &Log) {
  Stage Own{inBuildOrder(Program)};
  std::string Key = keyOf(Own.Changes);
  if (auto Known = Builds.find(Key); Known != Builds.end())
    return &Known->second;
  std::vector<HarnessOrder> Orders = {{*Clock, {nullptr}, /*HasState=*/true}};
  for (const Change &Each : Program)
    for (auto [Nest, Winner] : Each.Rewrites)
      (Nest == *Clock ? Orders[0] : Orders.emplace_back(HarnessOrder{Nest}))
          .Versions = {Winner};
  Expected<HarnessBuild> Made = Timers.Maker.build(Orders, Own.settings());
  if (Made)
    return &Builds.emplace(Key, std::move(*Made)).first->second;
  Log.reject(TriedCandidate::FailedBuild,
             Runner.Space.intoProject(toString(Made.takeError())));
  if (Error Stopped = Runner.checkStop())
    return Stopped;
  return nullptr;
}

Expected<PartialRuns::Paced> PartialRuns::runOnce(const HarnessBuild &Built) {
  race::Plan Wanted;
  Wanted.TracksHeap = Built.TracksHeap;
  for (auto [Number, Each] : llvm::enumerate(Built.Lanes))
    Wanted.Regions[Number] = Each.Plan;
  Wanted.Regions[0].Mode = race::RegionPlan::Survey;
  Wanted.Regions[0].PaceFrom = From;
  Wanted.Regions[0].PaceTo = To;
  Paced Made;
  std::set<unsigned> Started, Arrived;
  double End = monotonicSeconds() + race::HangFactor * RunSeconds +
               race::HangSlackSeconds;
  Error Failed = Timers.Folder
                     .run(
                         Runner, Built.Built, 0, 0, Wanted,
                         [&](unsigned Process, const race::Record &Each) {
                           Started.insert(Process);
                           if (Each.Is != race::Record::Pace)
                             return;
                           Arrived.insert(Process);
                           Made.Digest += Each.Number;
                           Made.Seconds = std::max(Made.Seconds, Each.First);
                         },
                         [&] {
                           return (!Started.empty() && Started == Arrived) ||
                                  monotonicSeconds() > End;
                         })
                     .moveInto(Made.Failure);
  if (Failed)
    return Failed;
  if (Made.Failure.empty() && (Started.empty() || Started != Arrived))
    Made.Failure = "the program did not come to instance " +
                   std::to_string(To) + " of " + Timers.Nests[*Clock].Place +
                   " in time";
  return Made;
}

Error PartialRuns::learnOriginal(TriedCandidate &Log) {
  if (OriginalDigest)
    return Error::success();
  const HarnessBuild *Built = nullptr;
  if (Error Failed = buildOf({}, Log).moveInto(Built); Failed || !Built)
    return Failed;
  Paced Runs[2];
  for (Paced &Each : Runs)
    if (Error Failed = runOnce(*Built).moveInto(Each))
      return Failed;
  WhyNoClock = Runs[0].Failure.empty() ? Runs[1].Failure : Runs[0].Failure;
  if (WhyNoClock.empty() && Runs[0].Digest != Runs[1].Digest)
    WhyNoClock = "what " + Timers.Nests[*Clock].Place +
                 " writes differs from run to run";
  if (WhyNoClock.empty())
    OriginalDigest = Runs[0].Digest;
  else
    Log.reject(TriedCandidate::NotTried, whyNoTrial({}));
  return Error::success();
}

Expected<double> PartialRuns::time(const HarnessBuild &Built,
                                   TriedCandidate &Log) {
  Expected<Paced> Run = runOnce(Built);
  if (!Run)
    return Run.takeError();
  if (!Run->Failure.empty())
    Log.reject(TriedCandidate::FailedRun, Run->Failure);
  else if (Run->Digest != OriginalDigest)
    Log.reject(TriedCandidate::WrongOutput,
               llvm::formatv("instance {0} of {1} writes other values", To,
                             Timers.Nests[*Clock].Place));
  return Log.isRejected() ? RunSeconds : Run->Seconds;
}

Error PartialRuns::admit(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                         TriedCandidate &Log) {
  const HarnessBuild *Old = nullptr, *New = nullptr;
  if (Error Failed = learnOriginal(Log); Failed || !OriginalDigest)
    return Failed;
  if (Error Failed = buildOf(Best, Log).moveInto(Old); Failed || !Old)
    return Failed;
  if (Error Failed = buildOf(Rival, Log).moveInto(New); Failed || !New)
    return Failed;
  Log.Verdict = TriedCandidate::Kept;
  if (Error Failed = time(*New, Log).takeError())
    return Failed;
  if (!Log.isRejected() && Rival.size() > Best.size() &&
      Rival.back().With.changesBuild())
    checkFlags(Runner, Old->Built, New->Built, Log);
  return Error::success();
}

Error PartialRuns::compare(ArrayRef<Change> Best, ArrayRef<Change> Rival,
                           double MostSeconds, TriedCandidate &Log) {
  double End = monotonicSeconds() + MostSeconds;
  if (Error Failed = admit(Best, Rival, Log);
      Failed || Log.Verdict != TriedCandidate::Kept)
    return Failed;
  Log.Verdict = TriedCandidate::Unfinished;
  const HarnessBuild &Old = Builds.at(keyOf(inBuildOrder(Best))),
                     &New = Builds.at(keyOf(inBuildOrder(Rival)));
  Rounds &Times =
      OpenTrials.try_emplace(keyOf(Best) + "\n" + keyOf(Rival), BeforeAgain + 1)
          .first->second;
  return runTrial(
      Times, [&](size_t Who) { return time(Who == After ? New : Old, Log); },
      [&] { return End - monotonicSeconds() > (BeforeAgain + 1) * RunSeconds; },
      Log);
}

Error PartialRuns::confirm(std::vector<Change> &Kept, Optimization &Result,
                           Fates &Into) {
  size_t Count =
      llvm::count_if(Kept, [](auto &Each) { return Each.isSourceOnly(); });
  while (Count < Kept.size()) {
    ArrayRef<Change> Program = ArrayRef(Kept).take_front(Count + 1);
    TriedCandidate &Fate = Into[Program.back().Key];
    const HarnessBuild *Pair[2] = {};
    Rounds Times(After + 1);
    double Needed = FewestRounds * (After + 1) * RunSeconds;
    for (size_t Who : {Before, After})
      if (Runner.secondsLeft() > Needed + Runner.Builds.fullSeconds())
        if (Error Failed = buildOf(Program.drop_back(Who == Before), Fate)
                               .moveInto(Pair[Who]))
          return Failed;
    while (Pair[Before] && Pair[After] && !Fate.isRejected() &&
           Times.count() < 2 * FewestRounds &&
           Runner.secondsLeft() > (Times.count() < FewestRounds ? 0 : Needed) +
                                      (After + 2) * RunSeconds)
      if (Error Failed =
              Times.add([&](size_t Who) { return time(*Pair[Who], Fate); }))
        return Failed;
    Speedup Gain = Times.count() < 2
                       ? Speedup()
                       : pairedSpeedup(Times.of(Before), Times.of(After));
    if (!Fate.isRejected() && Gain.Low > 1 && Gain.Ratio >= SmallestGain) {
      Fate.Verdict = TriedCandidate::Kept;
      Share &Own = Result.Shares.emplace_back(
          describeSettings(Stage{Program}, Runner.Builds.commands()));
      Own.Gain = Gain;
      Own.IsProjected = true;
      Result.PaceCheck = llvm::formatv("instances {0} to {1} of {2}", From + 1,
                                       To, Timers.Nests[*Clock].Place);
      ++Count;
      continue;
    }
    if (!Fate.isRejected()) {
      Fate.reject(TriedCandidate::Unconfirmed,
                  Gain.Pairs
                      ? llvm::formatv("it gave {0:f2}x ({1:f2} to {2:f2})",
                                      Gain.Ratio, Gain.Low, Gain.High)
                            .str()
                      : "there was no time to run it");
      if (!Gain.Pairs || Gain.High >= NegligibleGain)
        Fate.SecondsNeeded = 2 * Needed;
    }
    Result.Warnings.push_back(
        Program.back().Origin.Solution +
        " was dropped in the confirmation: " + Fate.Detail);
    Kept.erase(Kept.begin() + Count);
  }
  return Error::success();
}

} // namespace loopsmith::assist

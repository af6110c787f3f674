// A race sets each challenger against the best version so far, which also runs
// whenever nothing is timed. So a run gets faster as the search goes on.
//
// Races choose the winners, and so flatter them. The proof is a new build, with
// two copies of the original and two of the winner. Copies of one loop can
// differ by several percent through their place in memory alone, so the slower
// copy of the winner must beat the faster copy of the original.

#include "assist/optimize/inplace/InPlace.h"

#include "assist/optimize/evaluate/Trial.h"
#include "assist/optimize/inplace/Verdicts.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace loopsmith::assist {

using race::RegionPlan;

/// Instances that are shorter than this are timed in turns of several.
constexpr double ShortestTurn = 200e-6;
/// A nest with less of the elapsed time is not worth a harness.
constexpr double LeastShare = 0.005;

Error InPlace::survey() {
  constexpr size_t TurnsOfEach = 2;
  if (Error Failed =
          surveyNests(Runner, Folder, Maker, Nests).moveInto(Surveyed))
    return Failed;
  for (auto [Index, Hot] : llvm::enumerate(Nests)) {
    if (!Hot.WhyNotInPlace.empty())
      continue;
    const NestPace &Pace = Surveyed.Paces[Index];
    if (Hot.ElapsedShare < LeastShare)
      Hot.MostChallengers = 0;
    if (Hot.WhyUnchecked.empty() ||
        (Pace.Seconds > ShortestTurn && !Pace.IsConcurrent &&
         Maker.canSlice(Index)))
      continue;
    size_t Room = Pace.Instances / TurnsOfEach;
    Hot.MostChallengers = std::min(Hot.MostChallengers, Room);
    if (Room < std::size(Originals) + std::size(Rewritten))
      Hot.WhyNotInPlace =
          "it runs too seldom to take turns, and " + Hot.WhyUnchecked;
  }
  return Error::success();
}

double InPlace::usualSeconds() const {
  constexpr double OfBudget = 0.06, Least = 1, Most = 60;
  return std::clamp(OfBudget * Runner.Options.BudgetSeconds, Least, Most);
}

/// Where no whole run fits, the proof sees more of the run than anything else.
double InPlace::finalSeconds() const {
  constexpr double OfBudget = 0.1;
  return Runner.runsWhole() ? usualSeconds()
                            : OfBudget * Runner.Options.BudgetSeconds;
}

double InPlace::reachSeconds(ArrayRef<HarnessOrder> Orders) const {
  double Seconds = 0;
  for (const HarnessOrder &Each : Orders)
    Seconds = std::max(Seconds, Surveyed.Paces[Each.Nest].ReachSeconds);
  return Seconds;
}

double InPlace::raceSeconds() const {
  return LastRace ? LastRace
                  : 2 * Surveyed.BuildSeconds + Surveyed.reachSeconds() +
                        usualSeconds();
}

double InPlace::proofSeconds() const {
  // The proof builds two copies of each winner. The compiled check and the
  // patch build one each.
  constexpr double Copies = 4;
  return 2 * Surveyed.BuildSeconds + Copies * WinnersSeconds +
         Surveyed.reachSeconds() + finalSeconds();
}

double InPlace::instanceSeconds(const HarnessOrder &Order) const {
  return Surveyed.Paces[Order.Nest].Seconds /
         (Order.Versions[0] ? Order.Versions[0]->gain() : 1);
}

InPlace::Field InPlace::fieldOf(ArrayRef<Heat> Heats, double Seconds,
                                bool HasCopies) {
  // Slices are a last resort, since the outer loop's length can matter.
  // A short one may have too few iterations for a team.
  constexpr double FewRounds = 3, Shortest = 0.1, ShortestForThreads = 2;
  Field Made;
  for (const Heat &Each : Heats) {
    const HotNest &Hot = Nests[Each.Nest];
    const NestPace &Pace = Surveyed.Paces[Each.Nest];
    HarnessOrder Order{Each.Nest, {Each.Leader}, Hot.WhyUnchecked.empty()};
    std::vector<Candidate *> Own = Each.Challengers;
    double Instance = instanceSeconds(Order),
           Count = HasCopies ? 5 : Own.size() + 2;
    bool HasThreads = llvm::any_of(
        Own, [](auto *Version) { return Version->startsThreads(); });
    // A proof must fit its time, even if it then shows too little of the gain.
    HasThreads &=
        !HasCopies || Instance * FewRounds * double(Heats.size()) < Seconds / 2;
    bool IsLong = Instance > (HasThreads ? ShortestForThreads : Shortest) &&
                  Instance * Count * FewRounds >
                      Seconds * std::max(Hot.ElapsedShare, 1.0 / Heats.size());
    bool IsRare = !Order.HasState && Pace.Instances < 2 * Count;
    auto CanSlice = [&](const Candidate *Version) {
      return !Version || Maker.canSlice(Each.Nest, *Version);
    };
    Order.IsSliced = (IsLong || IsRare) && !Pace.IsConcurrent &&
                     Maker.canSlice(Each.Nest) && CanSlice(Each.Leader) &&
                     llvm::any_of(Own, CanSlice);
    llvm::erase_if(Own, [&](Candidate *Version) {
      if (!Order.IsSliced || CanSlice(Version))
        return false;
      Version->Log.reject(TriedCandidate::NotTried,
                          std::string("it needs the whole outer loop, which ") +
                              (IsLong ? "takes too long" : "runs too seldom"));
      if (IsLong)
        Version->Log.SecondsNeeded = Instance * Count * FewRounds;
      return true;
    });
    llvm::append_range(Order.Versions, Own);
    if (HasCopies)
      llvm::append_values(Order.Versions, Each.Leader, Own[0]);
    Made.Orders.push_back(std::move(Order));
    Made.Judged.push_back(std::move(Own));
  }
  return Made;
}

/// \p Rounds is how many are hoped for.
void InPlace::planLanes(const Field &Entered, double Seconds, unsigned Rounds,
                        llvm::MutableArrayRef<Lane> Lanes) const {
  // Instances that differ more than this in length must be replayed to be
  // compared.
  constexpr double Uneven = 0.35, CpuClockCost = 30e-6, ShortestSlice = 0.01,
                   FewestSlices = 6;
  for (auto [Order, Own] : llvm::zip(Entered.Orders, Lanes)) {
    const HotNest &Hot = Nests[Order.Nest];
    const NestPace &Pace = Surveyed.Paces[Order.Nest];
    RegionPlan &Plan = Own.Plan;
    double Count = Order.Versions.size(), Instance = instanceSeconds(Order);
    Own.MostSeconds = Seconds * std::max(Hot.ElapsedShare, 1.0 / Lanes.size());
    Plan.SliceSeconds = std::min(
        std::max(Own.MostSeconds / (Count + 1) / Rounds, ShortestSlice),
        Instance / FewestSlices / (Plan.HasState ? 1 : Count));
    Plan.UsualSeconds = Order.IsSliced ? Plan.SliceSeconds : Instance;
    Plan.IsConcurrent = Pace.IsConcurrent;
    bool HasThreads = llvm::any_of(Order.Versions, [](const Candidate *Each) {
      return Each && Each->startsThreads();
    });
    forEachStmt(*Hot.Source->region().original().Tree, [&](const Stmt &Each) {
      HasThreads |= llvm::any_of(
          Each.Pragmas, [](auto &Mark) { return Mark.From != Pragma::Hint; });
    });
    Plan.UsesCpuClock =
        Plan.HasState && !HasThreads && Plan.UsualSeconds > CpuClockCost;
    // The pieces that the program would come to in this time, and in one run.
    double PerInstance = Instance / Plan.UsualSeconds;
    double InTime = Seconds / Pace.period() * PerInstance;
    double InRun = Surveyed.Seen.SawEnd ? Pace.Instances * PerInstance
                   : Runner.runsWhole()
                       ? Runner.originalSeconds() * Hot.ElapsedShare /
                             Pace.Seconds * PerInstance
                       : HUGE_VAL;
    bool IsShort = Instance < ShortestTurn, IsEven = Pace.Spread < Uneven;
    bool Alternates =
        !Plan.HasState || (!Order.IsSliced && InRun >= 3 * Count &&
                           InTime >= Rounds * Count && (IsShort || IsEven));
    Plan.Mode = Alternates ? RegionPlan::Alternate : RegionPlan::Replay;
    Plan.PiecesPerTurn =
        std::max(std::min(std::ceil(ShortestTurn / Plan.UsualSeconds) *
                              (IsEven || !IsShort ? 1 : 4),
                          InRun / (3 * Count)),
                 1.0);
    Plan.RoundsPerReplay =
        std::ceil(Rounds / std::clamp<double>(InRun, 1, Rounds));
    Plan.Gap = std::max(std::min(InRun, InTime / 2) / Rounds - 1, 0.0);
  }
}

/// Returns whether the compiler has named any challenger.
bool InPlace::dropCulprits(Field &Entered) const {
  bool Drops = false;
  for (const auto &[Place, Complaint] : llvm::reverse(Maker.Culprits)) {
    auto [Number, Version] = Place;
    if (!Version)
      continue;
    HarnessOrder &Order = Entered.Orders[Number];
    std::vector<Candidate *> &Judged = Entered.Judged[Number];
    // A proof has copies, and a slice may be the cause itself.
    if (Order.IsSliced || Order.Versions.size() > Judged.size() + 1)
      continue;
    Judged[Version - 1]->Log.reject(TriedCandidate::FailedBuild, Complaint);
    Judged.erase(Judged.begin() + Version - 1);
    Order.Versions.erase(Order.Versions.begin() + Version);
    if (Judged.empty()) {
      Entered.Orders.erase(Entered.Orders.begin() + Number);
      Entered.Judged.erase(Entered.Judged.begin() + Number);
    }
    Drops = true;
  }
  return Drops;
}

Error InPlace::buildAndRun(Field Entered, const Settings &With, Runs Run) {
  if (Entered.Orders.empty())
    return Error::success();
  Expected<HarnessBuild> Built = Maker.build(Entered.Orders, With);
  if (Built) {
    Error Failed = Run(Entered, *Built);
    Runner.Builds.discard(Built->Built);
    return joinErrors(std::move(Failed), Runner.Builds.restoreSources());
  }
  std::string Cause = Runner.Space.intoProject(toString(Built.takeError()));
  if (Error Stopped = Runner.checkStop())
    return Stopped;
  if (dropCulprits(Entered))
    return Runner.secondsLeft() > proofSeconds() + Surveyed.BuildSeconds
               ? buildAndRun(std::move(Entered), With, Run)
               : Error::success();
  HarnessOrder &First = Entered.Orders[0];
  std::vector<Candidate *> &Judged = Entered.Judged[0];
  if (Entered.Orders.size() == 1 && First.IsSliced &&
      llvm::errorToBool(
          Maker.build({{First.Nest, {nullptr}, First.HasState, true}}, With)
              .takeError())) {
    Maker.forbidSlices(First.Nest);
    First.IsSliced = false;
    return buildAndRun(Entered, With, Run);
  }
  if (Entered.Orders.size() == 1 && Judged.size() == 1) {
    Judged[0]->Log.reject(TriedCandidate::FailedBuild, Cause);
    return Error::success();
  }
  Field Halves[2];
  if (size_t Count = Entered.Orders.size(); Count > 1) {
    for (size_t Index = 0; Index < Count; ++Index) {
      Halves[2 * Index / Count].Orders.push_back(Entered.Orders[Index]);
      Halves[2 * Index / Count].Judged.push_back(Entered.Judged[Index]);
    }
  } else {
    for (Field &Half : Halves) {
      Half = {{First}, {{}}};
      Half.Orders[0].Versions.resize(1);
    }
    for (auto [Index, Each] : llvm::enumerate(Judged)) {
      Halves[2 * Index / Judged.size()].Orders[0].Versions.push_back(Each);
      Halves[2 * Index / Judged.size()].Judged[0].push_back(Each);
    }
  }
  for (Field &Half : Halves)
    if (Runner.secondsLeft() > proofSeconds() + Surveyed.BuildSeconds)
      if (Error Failed = buildAndRun(std::move(Half), With, Run))
        return Failed;
  return Error::success();
}

void InPlace::noteChecks(size_t Nest, const Lane &Ran) {
  if (!Ran.WhyUnchecked.empty() &&
      llvm::none_of(Ran.Versions, [](auto &Each) { return Each.Log.Checks; }))
    Nests[Nest].WhyUnchecked = Ran.WhyUnchecked;
}

/// In the original's time, since replays hold up the program.
void InPlace::noteExtent(const Field &Entered, ArrayRef<Lane> Lanes) {
  constexpr double NearlyAll = 0.85;
  Seen = {0, Surveyed.Seen.SawEnd};
  for (auto [Order, Ran] : llvm::zip(Entered.Orders, Lanes)) {
    const NestPace &Pace = Surveyed.Paces[Order.Nest];
    Seen.Seconds =
        std::max(Seen.Seconds, Ran.Reached * Pace.period() + Pace.ReachSeconds);
    Seen.SawEnd &= Ran.Reached >= NearlyAll * Pace.Instances;
  }
  Seen.SawEnd |= Runner.runsWhole() && !Surveyed.Seen.SawEnd &&
                 Seen.Seconds >= NearlyAll * Runner.originalSeconds();
}

/// What those that were inconclusive have asked for.
static double secondsNeeded(ArrayRef<Heat> Heats) {
  double Seconds = 0;
  for (const Heat &Each : Heats)
    for (const Candidate *Own : Each.Challengers)
      Seconds = std::max(Seconds, Own->Log.SecondsNeeded.value_or(0));
  return Seconds;
}

/// Of all the source that was raced.
static double shareOfLeaders(ArrayRef<Heat> Heats) {
  double Leading = 0, All = 1;
  for (const Heat &Each : Heats) {
    const Candidate *Best = Each.Leader;
    All += Best ? Best->Size : 0;
    for (const Candidate *Own : Each.Challengers) {
      All += Own->Size;
      if (Own->gain() > (Best ? Best->gain() : NegligibleGain))
        Best = Own;
    }
    Leading += Best ? Best->Size : 0;
  }
  return Leading / All;
}

void InPlace::noteRoadblocks(const Field &Entered,
                             const HarnessBuild &Built) const {
  std::set<std::string> Files;
  for (const HarnessOrder &Each : Entered.Orders)
    Files.insert(Nests[Each.Nest].Loop.Position.File);
  std::vector<StaticLoop> Loops = innermostLoops(Built.Built, Files);
  for (auto [Judged, Lines] : llvm::zip(Entered.Judged, Built.Lines))
    for (auto [Each, Own] : llvm::zip(Judged, llvm::drop_begin(Lines)))
      Each->Log.Roadblocks = roadblocksOf(Loops, Own);
}

Error InPlace::race(ArrayRef<Heat> Heats, double MostSeconds,
                    unsigned Threads) {
  constexpr unsigned Rounds = 6;
  constexpr double Overtime = 3, SomePhases = 0.1;
  double Start = monotonicSeconds();
  double Seconds = std::max(
      usualSeconds(), std::min(secondsNeeded(Heats), MostSeconds / Overtime));
  auto Run = [&](const Field &Entered, HarnessBuild &Built) -> Error {
    noteRoadblocks(Entered, Built);
    planLanes(Entered, Seconds, Rounds, Built.Lanes);
    double Reach = reachSeconds(Entered.Orders);
    RaceRules Rules{
        SomePhases * Seconds, Reach + Seconds,
        std::min(Reach + Overtime * Seconds + 2 * race::HangSlackSeconds,
                 std::max(Start + MostSeconds - monotonicSeconds(),
                          Reach + Seconds / 2)),
        undecidedInRace};
    Rules.TracksHeap = Built.TracksHeap;
    Rules.Threads = Threads;
    if (Error Failed = runRace(Runner, Folder, Built.Built, Built.Lanes, Rules))
      return Failed;
    noteExtent(Entered, Built.Lanes);
    for (auto [Order, Judged, Ran] :
         llvm::zip(Entered.Orders, Entered.Judged, Built.Lanes)) {
      noteChecks(Order.Nest, Ran);
      VersionSet Open = Rules.Undecided(Ran);
      for (auto [Index, Each] : llvm::enumerate(Judged))
        judgeChallenger(Ran, Index + 1, Open >> (Index + 1) & 1,
                        Order.Versions[0], Seconds, Each->Log);
    }
    return Error::success();
  };
  Error Failed =
      buildAndRun(fieldOf(Heats, Seconds, /*HasCopies=*/false), {}, Run);
  LastRace = monotonicSeconds() - Start;
  WinnersSeconds =
      std::max(WinnersSeconds, (Maker.seconds() - Surveyed.BuildSeconds) *
                                   shareOfLeaders(Heats));
  return Failed;
}

/// A short run of a proof's build under other conditions.
Expected<std::vector<Lane>> InPlace::check(const Field &Entered,
                                           const HarnessBuild &Built,
                                           size_t Input, unsigned Threads) {
  constexpr unsigned EnoughRounds = 6;
  constexpr double OfRace = 0.4;
  double Seconds = OfRace * usualSeconds(),
         Reach = reachSeconds(Entered.Orders);
  std::vector<Lane> Lanes = Built.Lanes;
  planLanes(Entered, Seconds, EnoughRounds, Lanes);
  // The survey's pace does not hold here.
  for (Lane &Each : Lanes) {
    Each.Plan.UsualSeconds =
        std::max(Each.Plan.UsualSeconds, Runner.originalSeconds(Input));
    Each.Plan.Gap = 0;
    if (Each.Plan.HasState)
      Each.Plan.Mode = RegionPlan::Replay;
  }
  RaceRules Rules{
      0, Reach + Seconds, 2 * (Reach + Seconds) + race::HangSlackSeconds,
      [&](const Lane &Each) {
        return Each.Table.rounds(1) < EnoughRounds ? Each.field() : 0;
      }};
  Rules.TracksHeap = Built.TracksHeap;
  Rules.Input = Input;
  Rules.Threads = Threads;
  if (Error Failed = runRace(Runner, Folder, Built.Built, Lanes, Rules))
    return Failed;
  return Lanes;
}

static std::vector<Heat> heatsOf(const Winners &Chosen) {
  std::vector<Heat> Heats;
  for (auto [Nest, Own] : Chosen)
    Heats.push_back({Nest, nullptr, {Own}});
  return Heats;
}

Error InPlace::prove(const Winners &Chosen, ArrayRef<unsigned> Threads,
                     double MostSeconds) {
  constexpr unsigned Rounds = 8;
  constexpr double SmallLoss = 0.97, Overtime = 2;
  double Seconds =
      std::max(finalSeconds(), std::min(secondsNeeded(heatsOf(Chosen)),
                                        MostSeconds / Overtime));
  auto CheckElsewhere = [&](const Field &Entered, const HarnessBuild &Built,
                            size_t Input, unsigned Count) -> Error {
    Expected<std::vector<Lane>> Lanes = check(Entered, Built, Input, Count);
    if (!Lanes)
      return Lanes.takeError();
    std::string Where =
        Count ? "on " + std::to_string(Count) + " threads"
              : "as '" + quoteForShell(Runner.Options.Inputs[Input]) + "'";
    for (auto [Judged, Ran] : llvm::zip(Entered.Judged, *Lanes)) {
      TriedCandidate &Log = Judged[0]->Log;
      if (Log.Verdict != TriedCandidate::Kept)
        continue;
      for (unsigned Each : Rewritten)
        copyChecks(Ran.Versions[Each].Log, Log);
      if (auto Gain = Ran.Table.gain(Originals, Rewritten);
          !Log.isRejected() && !Count && Gain && Gain->Pairs > 2 &&
          Gain->High < SmallLoss)
        Log.reject(TriedCandidate::LosesOnInput,
                   llvm::formatv("the nest gives {0:f2}x ({1:f2} to {2:f2})",
                                 Gain->Ratio, Gain->Low, Gain->High));
      if (Log.isRejected())
        Log.Detail.insert(0, Where + ", ");
    }
    return Error::success();
  };
  auto Run = [&](const Field &Entered, HarnessBuild &Built) -> Error {
    std::vector<Lane> Lanes = Built.Lanes;
    planLanes(Entered, Seconds, Rounds, Lanes);
    double Reach = reachSeconds(Entered.Orders);
    RaceRules Rules{
        Reach + Seconds,
        Reach + Seconds,
        std::min(Reach + Overtime * Seconds + race::HangSlackSeconds,
                 Runner.secondsLeft() - 1),
        undecidedInProof,
        /*KeepsAll=*/true,
        Built.TracksHeap};
    if (Error Failed = runRace(Runner, Folder, Built.Built, Lanes, Rules))
      return Failed;
    noteExtent(Entered, Lanes);
    for (auto [Order, Judged, Ran] :
         llvm::zip(Entered.Orders, Entered.Judged, Lanes)) {
      TriedCandidate &Log = Judged[0]->Log;
      noteChecks(Order.Nest, Ran);
      Log.Verdict = judgeProof(Ran.Table);
      Log.Checks = 0;
      Log.SecondsNeeded.reset();
      if (auto Gain = Ran.Table.gain(Originals, Rewritten);
          Gain && Gain->Pairs > 1)
        Log.NestGain = Gain;
      if (Log.Verdict == TriedCandidate::Inconclusive)
        Log.SecondsNeeded =
            Seconds * (Log.NestGain ? factorToSettle(*Log.NestGain) : Overtime);
      for (unsigned Each : Rewritten) {
        copyChecks(Ran.Versions[Each].Log, Log);
        Deviation = std::max(
            Deviation, Log.isRejected() ? 0 : Ran.Versions[Each].Deviation);
      }
    }
    auto HasKept = [&] {
      return llvm::any_of(Entered.Judged, [](auto &Each) {
        return Each[0]->Log.Verdict == TriedCandidate::Kept;
      });
    };
    for (size_t Input = 1; HasKept() && Input < Runner.Options.Inputs.size();
         ++Input)
      if (Error Failed = CheckElsewhere(Entered, Built, Input, 0))
        return Failed;
    for (unsigned Count : Threads)
      if (Error Failed = HasKept() ? CheckElsewhere(Entered, Built, 0, Count)
                                   : Error::success())
        return Failed;
    return Error::success();
  };
  return buildAndRun(fieldOf(heatsOf(Chosen), Seconds, /*HasCopies=*/true), {},
                     Run);
}

Expected<Winners> InPlace::findAgreeing(const Winners &Chosen,
                                        const Settings &With) {
  Winners Agreeing;
  auto Run = [&](const Field &Entered, HarnessBuild &Built) -> Error {
    Expected<std::vector<Lane>> Lanes = check(Entered, Built, 0, 0);
    if (!Lanes)
      return Lanes.takeError();
    for (auto [Order, Judged, Ran] :
         llvm::zip(Entered.Orders, Entered.Judged, *Lanes))
      if (!Ran.Versions[1].Log.isRejected())
        Agreeing[Order.Nest] = Judged[0];
    return Error::success();
  };
  if (Error Failed = buildAndRun(
          fieldOf(heatsOf(Chosen), usualSeconds(), /*HasCopies=*/false), With,
          Run))
    return Failed;
  return Agreeing;
}

} // namespace loopsmith::assist

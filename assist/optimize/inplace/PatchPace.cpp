#include "assist/optimize/inplace/PatchPace.h"

#include "assist/optimize/evaluate/Trial.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace loopsmith::assist {

/// Of the budget: what all the runs should take, and the most for one pair.
constexpr double UsualShare = 0.2, LargestShare = 0.4;
constexpr unsigned UsualPairs = 6, FewestInstances = 4;

/// How long the original is timed in one run.
static double windowOf(const InPlace &Timers, const NestPace &Clock) {
  return std::max(UsualShare * Timers.Runner.Options.BudgetSeconds /
                      (2 * UsualPairs),
                  FewestInstances * Clock.period());
}

static double pairSeconds(const InPlace &Timers, size_t Clock) {
  const NestPace &Pace = Timers.Surveyed.Paces[Clock];
  return 2 * (Pace.ReachSeconds + windowOf(Timers, Pace));
}

/// The hottest nest that runs often enough.
static std::optional<size_t> findClock(const InPlace &Timers) {
  for (auto [Nest, Pace] : llvm::enumerate(Timers.Surveyed.Paces))
    if (Pace.Instances >= FewestInstances &&
        pairSeconds(Timers, Nest) <
            LargestShare * Timers.Runner.Options.BudgetSeconds)
      return Nest;
  return std::nullopt;
}

double paceSeconds(const InPlace &Timers) {
  std::optional<size_t> Clock = findClock(Timers);
  return Clock ? 3 * Timers.Surveyed.BuildSeconds +
                     std::max(pairSeconds(Timers, *Clock),
                              UsualShare * Timers.Runner.Options.BudgetSeconds)
               : 0;
}

namespace {

class Stopwatch {
public:
  Stopwatch(InPlace &Timers, size_t Clock)
      : Timers(Timers), Pace(Timers.Surveyed.Paces[Clock]),
        Window(windowOf(Timers, Pace)) {}

  /// The first run chooses the instances. Gives 0 if the program does not come
  /// to the last.
  Expected<double> time(const Build &Built) {
    // By process, when it came to each instance.
    std::map<unsigned, std::map<int64_t, double>> Times;
    auto HasArrived = [&](const auto &Process) {
      auto &[Last, Time] = *Process.second.rbegin();
      return To ? Last >= To
                : Last >= FewestInstances &&
                      Time - Process.second.begin()->second > Window;
    };
    double Limit = race::HangFactor * (Pace.ReachSeconds + Window) +
                   race::HangSlackSeconds,
           Start = monotonicSeconds(),
           End = Start + std::min(Limit, Timers.Runner.secondsLeft() - 1);
    race::Plan Wanted;
    Expected<std::string> Ended = Timers.Folder.run(
        Timers.Runner, Built, 0, 0, Wanted,
        [&](unsigned Process, const race::Record &Each) {
          if (Each.Is == race::Record::Count)
            Times[Process][Each.Number] = Each.Time;
        },
        [&] {
          return (!Times.empty() && llvm::all_of(Times, HasArrived)) ||
                 monotonicSeconds() > End;
        });
    if (!Ended)
      return Ended.takeError();
    Failure =
        monotonicSeconds() - Start < Limit
            ? *Ended
            : llvm::formatv("the program was stopped after {0:f1} s", Limit);
    if (!To && !Times.empty())
      chooseInstances(Times);
    double Seconds = 0;
    for (auto &[Process, Own] : Times)
      if (Own.count(From) && Own.count(To))
        Seconds = std::max(Seconds, Own[To] - Own[From]);
    return Seconds;
  }

  int64_t From = 0, To = 0;
  /// Of the last run, if it crashed or was far too slow.
  std::string Failure;

private:
  /// The first instances touch new pages, and often work on zeros.
  void
  chooseInstances(const std::map<unsigned, std::map<int64_t, double>> &Times) {
    constexpr int64_t WarmUp = 5;
    To = INT64_MAX;
    for (const auto &[Process, Own] : Times)
      To = std::min(To, Own.rbegin()->first);
    From = Times.begin()->second.lower_bound(To / WarmUp)->first;
  }

  InPlace &Timers;
  const NestPace &Pace;
  const double Window;
};

} // namespace

static Expected<HarnessBuild> buildCounting(InPlace &Timers, size_t Clock,
                                            const Winners &Rewrites) {
  std::vector<HarnessOrder> Orders = {{Clock}};
  for (auto [Nest, Own] : Rewrites) {
    HarnessOrder &Order =
        Nest == Clock ? Orders[0] : Orders.emplace_back(HarnessOrder{Nest});
    Order.Versions = {Own};
    Order.Is = Harness::Bare;
  }
  Orders[0].Is = Harness::Counting;
  return Timers.Maker.build(Orders);
}

/// Nothing if no pair of runs came to its end. A failure that stays in \p Watch
/// is the patch's.
static Expected<std::optional<Speedup>> timePairs(InPlace &Timers, size_t Clock,
                                                  const Winners &Rewrites,
                                                  Stopwatch &Watch) {
  constexpr double Precise = 1.01, Leeway = 1.2;
  Bench &Runner = Timers.Runner;
  double End = monotonicSeconds() + Leeway * paceSeconds(Timers);
  std::optional<HarnessBuild> Pair[2];
  for (size_t Who : {Before, After})
    Pair[Who] = llvm::expectedToOptional(
        buildCounting(Timers, Clock, Who == After ? Rewrites : Winners()));
  std::vector<double> Seconds[2];
  std::optional<Speedup> Gain;
  while (Pair[Before] && Pair[After] &&
         std::min(End - monotonicSeconds(), Runner.secondsLeft() - 2) >
             pairSeconds(Timers, Clock) &&
         !(Gain && Gain->Pairs >= FewestRounds &&
           Gain->High < Precise * Gain->Ratio)) {
    size_t First = Seconds[Before].size() % 2 ? After : Before;
    for (size_t Who : {First, Before + After - First}) {
      if (Error Failed = Watch.time(Pair[Who]->Built)
                             .moveInto(Seconds[Who].emplace_back()))
        return Failed;
      if (Who == Before || Seconds[Who].back() > 0)
        Watch.Failure.clear();
      if (Seconds[Who].back() <= 0)
        return Gain;
    }
    Gain = Seconds[Before].size() > 2
               ? pairedSpeedup(Seconds[Before], Seconds[After])
               : roughSpeedup(llvm::sum_of(Seconds[Before]) /
                              llvm::sum_of(Seconds[After]));
  }
  return Gain;
}

Expected<std::string> checkPace(InPlace &Timers, Change &Patch,
                                TriedCandidate &Fate) {
  constexpr double MostSaved = 0.999;
  std::optional<size_t> Clock = findClock(Timers);
  if (!Clock ||
      Timers.Runner.secondsLeft() <
          pairSeconds(Timers, *Clock) + 3 * Timers.Surveyed.BuildSeconds)
    return "";
  Timers.Runner.Options.Progress("timing the patch on the start of the run");
  Stopwatch Watch(Timers, *Clock);
  std::optional<Speedup> Measured;
  if (Error Failed =
          timePairs(Timers, *Clock, Patch.Rewrites, Watch).moveInto(Measured))
    return Failed;
  // A whole profile may give the nests other shares than they have at the
  // start.
  double SavedHere = 0, SavedInAll = 0;
  for (auto [Nest, Own] : Patch.Rewrites) {
    const NestPace &Pace = Timers.Surveyed.Paces[Nest];
    double Share = Timers.Nests[Nest].ElapsedShare, Saved = 1 - 1 / Own->gain();
    SavedHere +=
        Saved * (Timers.Runner.hasSeenEnd() && !Timers.Surveyed.Seen.SawEnd
                     ? Pace.Share
                     : Share);
    SavedInAll += Saved * Share;
  }
  if (!Watch.Failure.empty())
    Fate.reject(TriedCandidate::Unconfirmed,
                "without the timers, " + Watch.Failure);
  if (!Measured || !Watch.Failure.empty())
    return "";
  std::string Where = llvm::formatv("instances {0} to {1} of {2}", Watch.From,
                                    Watch.To - 1, Timers.Nests[*Clock].Place);
  Speedup Scaled = *Measured;
  for (double *Each : {&Scaled.Ratio, &Scaled.Low, &Scaled.High})
    *Each =
        1 /
        (1 - std::min((1 - 1 / *Each) * std::min(SavedInAll / SavedHere, 1.0),
                      MostSaved));
  // The start says nothing of nests that take their time later.
  if (SavedHere < SavedInAll / 2)
    return "";
  if (refutes(Scaled, Patch.Projected))
    Fate.reject(
        TriedCandidate::Unconfirmed,
        llvm::formatv(
            "without the timers it gave {0:f2}x ({1:f2} to {2:f2}), on {3}",
            Measured->Ratio, Measured->Low, Measured->High, Where));
  if (Fate.Verdict == TriedCandidate::Unconfirmed ||
      !supersedes(Scaled, Patch.Projected))
    return "";
  Patch.Projected = Scaled;
  return Where;
}

} // namespace loopsmith::assist

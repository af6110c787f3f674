#include "analysis/profile/OpenMpConstructs.h"

#include "analysis/experiment/WholeProgram.h"

#include <cmath>
#include <numeric>

namespace loopsmith {

/// Copies that inlining made of one construct count as one.
unsigned OpenMpConstructs::indexOf(const SourcePlace &Place, bool IsLoop,
                                   uint64_t Address) {
  auto [It, IsNew] =
      ByLine.try_emplace({IsLoop, Place.Line ? Place.File : Place.Module,
                          Place.Line ? Place.Line : Address},
                         Sums.size());
  if (IsNew) {
    Sums.emplace_back().Place = Place;
    Sums.back().IsLoop = IsLoop;
  }
  return It->second;
}

void OpenMpConstructs::addMeasured(const AgentReport &Report,
                                   const CodeMap::Translation &ToOwn) {
  auto Find = [&](const RecordedSite &Site) {
    bool IsLoop = Site.Kind == channel::SiteKind::Loop;
    CodePlace Place = ToOwn(Site.Place);
    auto [It, IsNew] = ByPlace.try_emplace({IsLoop, Place});
    if (!IsNew)
      return It->second;
    const Spot &At = Code.spotAt(Place);
    It->second =
        indexOf(Code.placeOfCall(Place, "__kmpc_fork_call GOMP_parallel"),
                IsLoop, At.Address);
    if (IsLoop)
      LoopsIn[At.In].push_back(It->second);
    return It->second;
  };
  for (const RecordedSite &Site : Report.Sites) {
    if (Site.Of != channel::OpenMp || Site.Seconds <= 0)
      continue;
    std::optional<unsigned> Region;
    if (Site.Region)
      Region = Find(Report.Sites[Site.Region]);
    Sum &Total = Sums[Find(Site)];
    Total.Region = Region;
    Total.Threads = std::max(Total.Threads, Site.TeamSize);
    Total.Instances = Total.Instances.value_or(0) + Site.Calls;
    Total.Seconds += Site.Seconds;
    Total.Imbalance += Site.Imbalance;
    Total.Overhead = Total.Overhead.value_or(0) + Site.Overhead;
    Total.BarrierWait += Site.BarrierWait;
    if (!Total.IsLoop)
      Total.LockWait = Total.LockWait.value_or(0) + Site.LockWait;
    Total.TeamSeconds += Site.TeamSeconds;
    Total.TeamImbalance += Site.Imbalance * Site.TeamSeconds / Site.Seconds;
  }
}

/// Samples show only totals, so an imbalance that moves from thread to thread
/// is missed.
void OpenMpConstructs::addSampled(ArrayRef<Bodies> Team, double SampleRate) {
  std::map<unsigned, std::vector<double>> Shares;
  for (const auto &[Member, Own] : llvm::enumerate(Team))
    for (const auto &[Body, Seconds] : Own) {
      if (!Body->Code)
        continue;
      Spot Entry = {Body, Body->Code->entry(), std::nullopt};
      SourcePlace Place = {Body->Name, Body->Module->File.Path, "", 0};
      if (std::vector<SourceFrame> Source = Entry.source(); !Source.empty()) {
        Place.File = Source.back().File;
        Place.Line = Source.back().Line;
      }
      Shares.try_emplace(indexOf(Place, false, Entry.Address), Team.size())
          .first->second[Member] += Seconds;
    }
  for (const auto &[Index, Seconds] : Shares) {
    double Longest = *llvm::max_element(Seconds);
    double All = std::accumulate(Seconds.begin(), Seconds.end(), 0.0);
    double Idle = std::max(Longest * Team.size() - All, 0.0);
    Sum &Total = Sums[Index];
    Total.Threads = std::max<unsigned>(Total.Threads, Team.size());
    Total.Samples = Total.Samples.value_or(0) + std::llround(All * SampleRate);
    Total.Seconds += Longest;
    Total.Imbalance += Idle / Team.size();
    Total.BarrierWait += Idle;
    Total.TeamSeconds += Longest * Team.size();
    Total.TeamImbalance += Idle;
  }
}

/// OMPT does not tell how long it takes to hand out a loop's iterations.
void OpenMpConstructs::addDispatchTime(const Spot &At, double Seconds) {
  ArrayRef<unsigned> Loops = LoopsIn[At.In];
  if (Loops.empty())
    return;
  std::vector<SourceFrame> Source = At.source();
  unsigned Line = Source.empty() ? 0 : Source[0].Line;
  // The subtraction wraps for loops that start below the line.
  unsigned Nearest = *llvm::min_element(Loops, [&](unsigned A, unsigned B) {
    return Line - Sums[A].Place.Line < Line - Sums[B].Place.Line;
  });
  for (std::optional<unsigned> Index : {{Nearest}, Sums[Nearest].Region})
    if (Sum *Total = Index ? &Sums[*Index] : nullptr; Total && Total->Threads)
      Total->Overhead =
          std::min(Total->Overhead.value_or(0) + Seconds / Total->Threads,
                   Total->Seconds);
}

void OpenMpConstructs::summarize(ArrayRef<Chain> Chains, Experiment &Run) {
  std::map<const Spot *, double> Dispatching;
  for (const Chain &Each : Chains)
    if (Each.Dispatch)
      Dispatching[Each.Dispatch] += Each.Samples / Run.SampleRate;
  for (const auto &[At, Seconds] : Dispatching)
    addDispatchTime(*At, Seconds);

  std::vector<unsigned> Order(Sums.size()), NewIndex(Sums.size());
  std::iota(Order.begin(), Order.end(), 0);
  llvm::stable_sort(Order, [&](unsigned A, unsigned B) {
    return Sums[A].Seconds > Sums[B].Seconds;
  });
  for (const auto &[New, Old] : llvm::enumerate(Order))
    NewIndex[Old] = New;
  ParallelProfile &Profile = Run.Parallel;
  for (unsigned Old : Order) {
    constexpr double MostSaved = 0.999;
    OpenMpConstruct &Listed = Profile.OpenMp.emplace_back(Sums[Old]);
    if (Listed.Region)
      Listed.Region = NewIndex[*Listed.Region];
    Listed.Share = Profile.shareOf(Sums[Old].TeamSeconds);
    Listed.BalancedSpeedup = speedupFromSaving(
        std::min(Profile.shareOf(Sums[Old].TeamImbalance), MostSaved));
  }
}

} // namespace loopsmith

#include "analysis/trace/InstanceTimes.h"

#include "postlink/image/Names.h"
#include "postlink/loops/DecodedFunction.h"

#include <cmath>

using namespace llvm;

namespace loopsmith {
namespace {

struct Timed {
  uint64_t Number, Trips, Caller;
  /// The instances that it stands for, and the cycles of one iteration.
  double Weight, Cycles;

  double iterations() const { return Weight * Trips; }
};

} // namespace

uint64_t tripClass(uint64_t Trips) {
  constexpr uint64_t Few = 16;
  return Trips < Few ? Trips : bit_floor(Trips);
}

template <typename KeyOf> static auto groupBy(ArrayRef<Timed> All, KeyOf Key) {
  std::map<std::decay_t<decltype(Key(All.front()))>, std::vector<Timed>> Groups;
  for (const Timed &Each : All)
    Groups[Key(Each)].push_back(Each);
  return Groups;
}

/// Its shares are still absolute.
static InstanceGroup sum(ArrayRef<Timed> Members) {
  InstanceGroup Group;
  double Iterations = 0;
  for (const Timed &Each : Members) {
    Group.InstanceShare += Each.Weight;
    Group.TimeShare += Each.iterations() * Each.Cycles;
    Iterations += Each.iterations();
  }
  Group.MeanTrips = Iterations / Group.InstanceShare;
  Group.Cycles = Group.TimeShare / Iterations;
  return Group;
}

static void describeGroup(ArrayRef<Timed> Members, const InstanceGroup &All,
                          InstanceGroup &Into) {
  Into = sum(Members);
  Into.InstanceShare = std::min(Into.InstanceShare / All.InstanceShare, 1.0);
  Into.TimeShare = std::min(Into.TimeShare / All.TimeShare, 1.0);
}

static void fillBuckets(ArrayRef<Timed> All, const BucketEdges &Edges,
                        TraceFigures &Into) {
  constexpr size_t KeptNumbers = 31;
  InstanceGroup Whole = sum(All);
  for (const auto &[Range, Members] :
       groupBy(All, [&](auto &Each) { return Edges.rangeOf(Each.Cycles); })) {
    CycleBucket &Bucket = Into.Buckets.emplace_back();
    std::tie(Bucket.From, Bucket.To) = Range;
    describeGroup(Members, Whole, Bucket);
    size_t Count = std::min(Members.size(), KeptNumbers);
    for (size_t Index = 0; Index < Count; ++Index)
      Bucket.Instances.push_back(
          Members[Index * Members.size() / Count].Number);
    sort(Bucket.Instances);
  }
}

static void fillCallers(ArrayRef<Timed> All, const Image *Binary,
                        TraceFigures &Into) {
  constexpr size_t ListedCallers = 8;
  InstanceGroup Whole = sum(All);
  for (const auto &[Address, Members] :
       groupBy(All, std::mem_fn(&Timed::Caller))) {
    CallerGroup &Caller = Into.Callers.emplace_back();
    Caller.ReturnAddress = Address;
    describeGroup(Members, Whole, Caller);
  }
  stable_sort(Into.Callers,
              [](auto &A, auto &B) { return A.TimeShare > B.TimeShare; });
  Into.Callers.resize(std::min(Into.Callers.size(), ListedCallers));
  for (CallerGroup &Caller : Into.Callers) {
    const Function *Code =
        Binary ? Binary->functionAt(Caller.ReturnAddress - 1) : nullptr;
    if (!Code)
      continue;
    Caller.Place = {sourceName(*Binary, *Code), Binary->path(), "", 0};
    if (auto Chain = Binary->sourceAt(Caller.ReturnAddress - 1);
        !Chain.empty()) {
      Caller.Place.File = Chain.front().File;
      Caller.Place.Line = Chain.front().Line;
    }
  }
}

static double sumSquares(ArrayRef<Timed> Members) {
  double Sum = 0, Squares = 0;
  for (const Timed &Each : Members) {
    Sum += Each.Cycles;
    Squares += Each.Cycles * Each.Cycles;
  }
  return Squares - Sum * Sum / Members.size();
}

/// The share of the variance that the groups explain, adjusted for their
/// number.
template <typename KeyOf>
static double explain(ArrayRef<Timed> All, KeyOf Key) {
  auto Groups = groupBy(All, Key);
  double Within = 0;
  for (const auto &[Name, Members] : Groups)
    Within += sumSquares(Members);
  if (Groups.size() == All.size())
    return 0;
  return 1 - Within / (All.size() - Groups.size()) /
                 (sumSquares(All) / (All.size() - 1));
}

/// It looks at logarithms, without the extremes that interrupts cause.
static const char *findVariation(std::vector<Timed> All) {
  constexpr size_t Fewest = 10;
  constexpr double Tail = 0.1, NotableRatio = 1.5, Most = 0.5, Tie = 0.1;
  if (All.size() < Fewest)
    return "";
  WeightedValues Values;
  for (const Timed &Each : All)
    Values.add(Each.Cycles);
  double Low = Values.quantile(Tail), High = Values.quantile(1 - Tail);
  if (High < NotableRatio * Low)
    return "none";
  for (Timed &Each : All)
    Each.Cycles = std::log(std::clamp(Each.Cycles, Low, High));
  double ByTrips =
             explain(All, [](auto &Each) { return tripClass(Each.Trips); }),
         ByCaller = explain(All, std::mem_fn(&Timed::Caller));
  return std::max(ByTrips, ByCaller) < Most   ? "other"
         : std::abs(ByTrips - ByCaller) < Tie ? "both"
         : ByTrips > ByCaller                 ? "trip-count"
                                              : "call-site";
}

/// The end of the call that \p Return is in or behind; 0 if it is another
/// file's. Each copy of a probed loop has its calls return to a byte of its
/// own.
static uint64_t findCallSite(const Image *Binary, uint64_t Return) {
  // Another file's addresses differ from process to process.
  constexpr uint64_t ModuleReach = uint64_t(1) << 31;
  if (!Binary)
    return Return < ModuleReach ? Return : 0;
  const Function *Code = Binary->functionAt(Return - 1);
  if (!Code)
    return 0;
  DecodedFunction Caller(*Binary, *Code);
  for (const std::vector<Instruction> &Block : Caller.Blocks)
    for (const Instruction &Each : Block)
      if (Each.isCall() && Each.Address < Return && Return <= Each.end())
        return Each.end();
  return Return;
}

void describeTimes(const TraceSource &Source,
                   ArrayRef<const ProbeHistory *> Threads, TraceFigures &Into) {
  std::map<uint64_t, uint64_t> Sites;
  std::vector<Timed> All;
  WeightedValues Cycles, Durations, Ticks;
  for (const ProbeHistory *Thread : Threads)
    for (const TimedInstance &Each : Thread->Timings) {
      if (Each.Variant != record::Original || Each.Trips <= Each.SkippedTrips ||
          !Each.Weight)
        continue;
      double Trips = Each.Trips - Each.SkippedTrips;
      auto [Site, IsNew] = Sites.try_emplace(Each.Caller);
      if (IsNew)
        Site->second = findCallSite(Source.Binary, Each.Caller);
      const Timed &New =
          All.emplace_back(Timed{Each.Instance, Each.Trips, Site->second,
                                 double(Each.Weight), Each.Cycles / Trips});
      Cycles.add(New.Cycles, New.iterations());
      Ticks.add(Each.NetTicks / Trips, New.iterations());
      Durations.add(Each.Cycles, New.iterations());
    }
  if (All.empty())
    return;
  Into.Cycles = Cycles.spread();
  Into.InstanceCycles = Durations.quantile(0.5);
  if (Source.Records.TicksPerSecond)
    Into.SecondsPerIteration =
        Ticks.spread().Mean / *Source.Records.TicksPerSecond;
  fillBuckets(All, Source.Buckets, Into);
  fillCallers(All, Source.Binary, Into);
  Into.Variation = findVariation(std::move(All));
}

} // namespace loopsmith

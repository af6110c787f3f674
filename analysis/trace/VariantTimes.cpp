// A variant runs on other instances than REF does, and the machine's speed
// drifts. So each run is divided by the nearest run of REF that has the same
// caller and about as many trips, and speedups come from those ratios.

#include "analysis/trace/VariantTimes.h"

#include "analysis/experiment/WholeProgram.h"
#include "analysis/trace/InstanceTimes.h"
#include "analysis/trace/Verdict.h"

#include <cmath>

using namespace llvm;

namespace loopsmith {
namespace {

struct Array {
  std::string Name;
  std::vector<unsigned> Streams;
  std::vector<uint64_t> Instructions;
};

/// One run of a variant, in cycles per iteration.
struct Trial {
  unsigned Thread;
  double Trips, Cycles, RefCycles;
};

struct Trials {
  std::vector<Trial> Done;
  std::map<record::Outcome, uint64_t> Failed;
  uint64_t Strayed = 0;
};

/// A variant's time over REF's, and the standard error of its logarithm.
struct Ratio {
  double Value = 1, Error = 0;
};

} // namespace

/// The streams of one name are one array. Those with most accesses come first.
static std::vector<Array> listArrays(const StaticLoop &Loop) {
  std::vector<Array> Arrays;
  for (const auto &[Index, Stream] : enumerate(Loop.Streams)) {
    if (Stream.Stride == "zero")
      continue;
    auto Found = find_if(Arrays, [Name = Stream.Array](const Array &Each) {
      return !Name.empty() && Each.Name == Name;
    });
    Array &Own = Found == Arrays.end() ? Arrays.emplace_back() : *Found;
    Own.Name = Stream.Array;
    Own.Streams.push_back(Index);
    append_range(Own.Instructions, Stream.Instructions);
  }
  auto Weight = [&](const Array &Each) {
    return std::pair(Loop.Streams[Each.Streams[0]].Stride != "unit",
                     Each.Instructions.size());
  };
  stable_sort(Arrays, [&](auto &A, auto &B) { return Weight(A) > Weight(B); });
  return Arrays;
}

Probe makeVariantProbe(const Experiment &Run, const MeasuredLoop &Loop) {
  Probe New = makeLoopProbe(Loop.Code);
  VariantOrder &Order = New.Order.emplace();
  for (const Array &Each : listArrays(Loop.Code))
    Order.Arrays.push_back(Each.Instructions);
  WeightedValues Instances;
  for (const ThreadTrace &Thread : Loop.Trace->Threads)
    Instances.add(Thread.Trips.Instances, Thread.Trips.Total);
  Order.Instances = Instances.quantile(0.5);
  Order.Seconds =
      Run.secondsPerIteration(Loop).value_or(0) * Loop.Trips->mean();
  return New;
}

static void collect(const ProbeHistory &History, unsigned Thread,
                    std::map<uint16_t, Trials> &All) {
  std::map<uint64_t, uint64_t> TrueTrips;
  std::map<std::pair<uint64_t, uint64_t>, std::map<uint64_t, double>> Refs;
  for (const TimedInstance &Each : History.Timings) {
    if (Each.Variant >= record::Untimed)
      TrueTrips[Each.Instance] = Each.Trips;
    if (Each.Variant == record::Original && Each.Trips)
      Refs[{Each.Caller, tripClass(Each.Trips)}][Each.Instance] =
          Each.Cycles / Each.Trips;
  }
  for (const TimedInstance &Each : History.Timings) {
    uint64_t Trips = TrueTrips[Each.Instance];
    Trials &Own = All[Each.Variant];
    const auto &Alike = Refs[{Each.Caller, tripClass(Trips)}];
    if (Each.Result != record::Outcome::Done) {
      ++Own.Failed[Each.Result];
    } else if (Each.Trips != record::UnknownTrips && Each.Trips != Trips) {
      ++Own.Strayed;
    } else if (!Alike.empty()) {
      auto Near = Alike.lower_bound(Each.Instance);
      if (Near == Alike.end() ||
          (Near != Alike.begin() && Each.Instance - std::prev(Near)->first <
                                        Near->first - Each.Instance))
        --Near;
      Own.Done.push_back(
          {Thread, double(Trips), Each.Cycles / Trips, Near->second});
    }
  }
}

/// If most runs fail, the rest are no fair sample.
static std::string findFailure(const Trials &Own) {
  uint64_t Failed = Own.Strayed;
  for (auto [Outcome, Count] : Own.Failed)
    Failed += Count;
  if (Failed <= Own.Done.size())
    return Own.Done.empty() ? "too few instances were alike to compare it" : "";
  auto Worst = max_element(Own.Failed, less_second());
  if (Worst == Own.Failed.end() || Worst->second < Own.Strayed)
    return "it did not make the loop's number of trips";
  switch (Worst->first) {
  case record::Outcome::Call:
    return "the loop makes a call in most instances";
  case record::Outcome::Overlap:
    return "the loop may store to memory that its path or addresses depend on";
  case record::Outcome::Signal:
    return "signals arrive during most instances";
  case record::Outcome::Replaced:
    return "the loop calls a math function that the program or a library "
           "replaces, so it may have side effects";
  default:
    return "it faulted on the values that it made up";
  }
}

static Ratio findRatio(ArrayRef<Trial> Runs) {
  // What a single long run is taken to be off by, and the interquartile range
  // of the normal distribution.
  constexpr double LoneError = 0.05, Quartiles = 1.349;
  constexpr size_t Fewest = 4;
  WeightedValues Logs;
  for (const Trial &Each : Runs)
    Logs.add(std::log(Each.Cycles / Each.RefCycles), Each.Trips);
  double Deviation = (Logs.quantile(0.75) - Logs.quantile(0.25)) / Quartiles;
  if (Runs.size() < Fewest)
    Deviation = std::max(Deviation, LoneError);
  return {std::exp(Logs.typical()), Deviation / std::sqrt(Runs.size())};
}

static void
describeRuns(ArrayRef<Trial> Runs, const BucketEdges &Edges,
             ArrayRef<std::pair<ThreadName, const ProbeHistory *>> Threads,
             VariantFigures &Into) {
  WeightedValues All, Medians;
  std::map<unsigned, WeightedValues> ByThread;
  std::map<BucketEdges::Range, WeightedValues> ByBucket;
  for (const Trial &Each : Runs)
    for (WeightedValues *Values : {&All, &ByThread[Each.Thread],
                                   &ByBucket[Edges.rangeOf(Each.RefCycles)]})
      Values->add(Each.Cycles, Each.Trips);
  Into.Cycles = All.typical();
  Into.Instances = All.spread();
  for (auto &[Thread, Values] : ByThread) {
    Into.Threads.push_back({Threads[Thread].first, Values.spread()});
    Medians.add(Values.quantile(0.5));
  }
  Into.OverThreads = Medians.spread();
  for (auto &[Range, Values] : ByBucket)
    Into.Buckets.push_back({Range.first, Range.second, Values.spread()});
}

/// The copy stores back what it has loaded, so it may be slower than REF, and
/// beating it is no gain so far.
static void compare(Ratio Own, Ratio Base, double Coverage,
                    VariantFigures &Into) {
  constexpr double Sigmas = 2;
  Into.Speedup =
      (Into.Baseline == "copy" ? std::min(Base.Value, 1.0) : Base.Value) /
      Own.Value;
  Into.LeastSpeedup =
      *Into.Speedup / std::exp(Sigmas * std::hypot(Own.Error, Base.Error));
  Into.OverallSpeedup = speedupFromSaving(timeSaved(Coverage, *Into.Speedup));
}

/// The share of the time that the variants stand for.
static double coverageOf(const Probe &Of, const MeasuredLoop &Loop) {
  return std::max(Loop.Coverage,
                  Of.VariesCallees ? Loop.CoverageWithCallees.value_or(0) : 0);
}

/// The kernel's time may have other causes, or be too short to have been seen.
static double secondsPerPageFault(const Experiment &Run) {
  constexpr double Least = 0.5e-6, Most = 5e-6;
  return std::clamp(Run.Result.SystemSeconds /
                        std::max<double>(Run.Result.PageFaults, 1),
                    Least, Most);
}

static void checkReference(const TraceSource &Source, const Probe &Of,
                           const Experiment &Run, MeasuredLoop &Loop) {
  constexpr double Tolerance = 0.05, MostSubtracted = 0.5;
  WeightedValues Ticks, Durations, PageFaults, FaultsPerTick;
  for (const auto &[Name, History] : historiesOf(Source.Records, Of))
    for (const TimedInstance &Each : History->Timings)
      if (Each.Variant == record::Original && Each.Trips) {
        Ticks.add(Each.NetTicks / Each.Trips, Each.Trips);
        Durations.add(Each.Cycles, Each.Trips);
        PageFaults.add(Each.PageFaults, Each.Trips);
        FaultsPerTick.add(Each.PageFaults / Each.NetTicks, Each.Trips);
      }
  Verdict &Result = Loop.Variants.Result.emplace();
  Result.InstanceCycles = Durations.quantile(0.5);
  Result.InstancePageFaults = PageFaults.quantile(0.5);
  std::optional<double> Original = Run.secondsPerIteration(Loop);
  if (!Original || !Source.Records.TicksPerSecond)
    return;
  Result.PageFaultShare =
      std::min(FaultsPerTick.typical() * *Source.Records.TicksPerSecond *
                   secondsPerPageFault(Run),
               1.0);
  // Samples leave the faults out, and their cost is too rough to subtract much
  // of it.
  if (Result.PageFaultShare > MostSubtracted)
    return;
  *Original *= coverageOf(Of, Loop) / Loop.Coverage;
  // The mean includes the instances in which the thread lost its CPU, which
  // samples do not, and the typical value leaves out truly slow ones. The copy
  // is off only as far as both are.
  double Scale =
      (1 - Result.PageFaultShare) / *Source.Records.TicksPerSecond / *Original;
  double Mean = Ticks.spread().Mean * Scale, Typical = Ticks.typical() * Scale;
  Result.RefToOriginal = Mean > 1 ? std::clamp(Typical, 1.0, Mean) : Mean;
  Result.RefDiffers = std::abs(*Result.RefToOriginal - 1) >
                      std::max(Tolerance, 2 / std::sqrt(Loop.Samples));
}

void measureVariants(const TraceSource &Source, const Probe &Of,
                     const Experiment &Run, MeasuredLoop &Loop) {
  LoopVariants &Result = Loop.Variants;
  auto Threads = historiesOf(Source.Records, Of);
  std::map<uint16_t, Trials> All;
  for (const auto &[Index, Thread] : enumerate(Threads))
    collect(*Thread.second, Index, All);
  Result.UnknownBecause = Of.Refusal.empty() ? Of.VariantRefusal : Of.Refusal;
  if (Result.UnknownBecause.empty() && All[record::Original].Done.empty())
    Result.UnknownBecause = "no instance of the loop was timed in the last run";
  if (!Result.UnknownBecause.empty())
    return;

  VariantFigures &Ref = Result.Kinds["ref"];
  describeRuns(All[record::Original].Done, Source.Buckets, Threads, Ref);
  for (const AssemblyLine &Line : Loop.Code.Assembly)
    Ref.Assembly.push_back(Line.Text);
  std::map<std::string, Ratio> Ratios = {{"ref", {}}};
  std::vector<Array> Arrays = listArrays(Loop.Code);
  for (const PlannedVariant &Planned : Of.Variants) {
    VariantFigures &Own = Planned.Array ? Result.Arrays.emplace_back()
                                        : Result.Kinds[Planned.Key];
    if (Planned.Array) {
      Own.Array = Arrays[*Planned.Array].Name;
      Own.Streams = Arrays[*Planned.Array].Streams;
    }
    Own.RefusedBecause =
        Planned.Number ? findFailure(All[*Planned.Number]) : Planned.Refusal;
    if (Planned.Number)
      Own.Faults = All[*Planned.Number].Failed[record::Outcome::Fault];
    if (!Own.RefusedBecause.empty())
      continue;
    ArrayRef<Trial> Runs = All[*Planned.Number].Done;
    describeRuns(Runs, Source.Buckets, Threads, Own);
    Own.Baseline = Planned.Baseline;
    Own.Assembly = Planned.Assembly;
    Ratios[Planned.Key] = findRatio(Runs);
    if (auto Base = Ratios.find(Own.Baseline); Base != Ratios.end())
      compare(Ratios[Planned.Key], Base->second, coverageOf(Of, Loop), Own);
  }
  if (Ratios.size() == 1) {
    std::string Reason = Result.Kinds["fes"].RefusedBecause;
    Result = {{}, {}, {}, Reason};
    return;
  }
  checkReference(Source, Of, Run, Loop);
  judge(Loop);
}

} // namespace loopsmith

// What probes and variants showed, as plain data. Counts of instances and trips
// are exact; all else comes from a sample of the instances. Cycles are those of
// one machine iteration unless a name says otherwise.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_TRACEPROFILE_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_TRACEPROFILE_H

#include "analysis/experiment/ParallelProfile.h"
#include "analysis/experiment/TripCounts.h"
#include "analysis/statistics/Spread.h"

namespace loopsmith {

inline constexpr double UsableCycles = 250, TrustedCycles = 500;

/// How far the timing of an instance of so many cycles can be trusted: "good",
/// "caution" or "unreliable".
inline const char *durationQuality(double Cycles) {
  return Cycles < UsableCycles    ? "unreliable"
         : Cycles < TrustedCycles ? "caution"
                                  : "good";
}

struct ThreadName {
  std::string Host;
  std::optional<int> Rank;
  int Process = 0, Thread = 0;
};

/// The instances with so many trips.
struct TripBin {
  uint64_t Min = 0, Max = 0, Instances = 0;
};

/// Some of a loop's instances.
struct InstanceGroup {
  double InstanceShare = 0, TimeShare = 0, MeanTrips = 0, Cycles = 0;
};

struct CycleBucket : InstanceGroup {
  /// In cycles. The last one may have no end.
  double From = 0;
  std::optional<double> To;
  /// Up to 31, counted from 1 in their threads.
  std::vector<uint64_t> Instances;
};

struct CallerGroup : InstanceGroup {
  /// Where the loop's function is called; all empty if in another file.
  SourcePlace Place;
  uint64_t ReturnAddress = 0;
};

struct PathShare {
  /// The addresses of its blocks.
  std::vector<uint64_t> Blocks;
  double Share = 0;
};

struct StreamTrace {
  /// Its index in StaticLoop::Streams, and that one's name.
  unsigned Stream = 0;
  std::string Array;
  /// Empty unless most steps are equal.
  std::optional<int64_t> StrideBytes;
  /// The share of the steps that are.
  double Regularity = 0;
  /// Means over instances: from the lowest address to the highest, and the part
  /// of that which is in the cache lines that are used.
  double SpanBytes = 0, FootprintBytes = 0;
};

/// Of one thread, or of all.
struct TraceFigures {
  /// Instances that never came to an exit. They are in no other figure.
  uint64_t Unfinished = 0;
  std::vector<TripBin> Histogram, SourceHistogram;
  /// These three are empty if no instance was timed.
  std::optional<Spread> Cycles;
  std::optional<double> InstanceCycles, SecondsPerIteration;
  std::vector<CycleBucket> Buckets;
  /// What the cycles follow: "none" if they hardly vary, "trip-count",
  /// "call-site", "both" or "other". Empty if too few were timed.
  std::string Variation;
  std::vector<CallerGroup> Callers;
  std::vector<PathShare> Paths;
  std::vector<StreamTrace> Streams;
};

struct ThreadTrace : ThreadName, TraceFigures {
  TripCounts Trips;
  std::optional<TripCounts> SourceTrips;
};

struct LoopTrace : TraceFigures {
  /// It comes from runs of an instrumented file, which the samples do not.
  bool IsInstrumented = false;
  std::vector<ThreadTrace> Threads;
};

struct ValueShare {
  int64_t Value = 0;
  double Share = 0;
};

struct ArgumentValues {
  std::string Name;
  uint64_t Samples = 0;
  int64_t Min = 0, Max = 0;
  /// The commonest, with the most first.
  std::vector<ValueShare> Values;
};

struct CallFigures {
  uint64_t Calls = 0;
  std::vector<ArgumentValues> Arguments;
};

struct ThreadCalls : ThreadName, CallFigures {};

struct FunctionTrace : CallFigures {
  std::vector<ThreadCalls> Threads;
};

struct ThreadCycles : ThreadName {
  Spread Cycles;
};

/// A variant on the instances whose own cycles are in one bucket.
struct BucketCycles {
  double From = 0;
  std::optional<double> To;
  Spread Cycles;
};

struct VariantFigures {
  /// If this is set, no figure is.
  std::string RefusedBecause;
  /// For an array's variant: its name, and its indices in StaticLoop::Streams.
  std::string Array;
  std::vector<unsigned> Streams;
  /// The key of the variant that Speedup compares with.
  std::string Baseline;
  std::optional<double> Cycles;
  /// Of the loop, with the low end of its 95% interval; and of the program.
  std::optional<double> Speedup, LeastSpeedup, OverallSpeedup;
  /// Over instances, and over the threads' medians.
  std::optional<Spread> Instances, OverThreads;
  std::vector<ThreadCycles> Threads;
  std::vector<BucketCycles> Buckets;
  /// Runs that were given up at a fault.
  uint64_t Faults = 0;
  std::vector<std::string> Assembly;
};

struct Verdict {
  /// "page-faults", "data", "divide", "control", "computation", "l1-access",
  /// "mixed" or "unknown".
  std::string Bound;
  std::string Message;
  /// The index in LoopVariants::Arrays of the one that is most to blame.
  std::optional<unsigned> Culprit;
  /// Those of a usual instance.
  double InstanceCycles = 0, InstancePageFaults = 0;
  /// Of REF's time, at the mean cost of a page fault in the sampled run.
  double PageFaultShare = 0;
  /// The time of REF over that of the unpatched loop in the sampled run.
  std::optional<double> RefToOriginal;
  /// By over 5%, and by more than the samples' noise.
  bool RefDiffers = false;
};

struct LoopVariants {
  /// By the keys of docs/variants.md. Empty if UnknownBecause is set, or if the
  /// loop was not chosen.
  std::map<std::string, VariantFigures> Kinds;
  std::vector<VariantFigures> Arrays;
  std::optional<Verdict> Result;
  std::string UnknownBecause;

  /// Null unless it was measured.
  const VariantFigures *find(const std::string &Key) const {
    auto Found = Kinds.find(Key);
    return Found == Kinds.end() || !Found->second.Cycles ? nullptr
                                                         : &Found->second;
  }
};

} // namespace loopsmith

#endif

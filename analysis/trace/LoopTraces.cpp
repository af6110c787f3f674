#include "analysis/trace/LoopTraces.h"

#include "analysis/trace/InstanceTimes.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace loopsmith {

using Histories = ArrayRef<const ProbeHistory *>;

/// Further threads count in the sums, but get no entry of their own.
constexpr size_t ListedThreads = 256;

static bool moves(const StreamSummary &Stream) {
  return Stream.Stride != "zero" && !Stream.Instructions.empty();
}

Probe makeLoopProbe(const StaticLoop &Loop) {
  constexpr size_t WatchedStreams = 128;
  Probe New;
  New.Function = Loop.FunctionAddress;
  New.Address = Loop.Header;
  for (const StreamSummary &Stream : Loop.Streams)
    if (Loop.Kind == "innermost" && moves(Stream) &&
        New.Streams.size() < WatchedStreams)
      New.Streams.push_back(Stream.Instructions.front());
  return New;
}

std::optional<Probe> makeCallProbe(const Image &Binary, uint64_t Entry) {
  Probe New;
  New.Function = New.Address = Entry;
  New.Arguments = Binary.integerArguments(*Binary.functionAt(Entry));
  return New.Arguments.empty() ? std::nullopt : std::optional(New);
}

std::vector<std::pair<ThreadName, const ProbeHistory *>>
historiesOf(const ProbeRecords &Records, const Probe &Of) {
  std::vector<std::pair<ThreadName, const ProbeHistory *>> Found;
  for (const ProbedThread &Each : Records.Threads)
    if (auto Own = Each.Probes.find(Of.Index); Own != Each.Probes.end())
      Found.push_back(
          {{Each.Host, Each.Rank, Each.Process, Each.Thread}, &Own->second});
  return Found;
}

/// Each trip count has a bin of its own if they are few, and else each power of
/// two.
static TripCounts countTrips(Histories Threads, TraceFigures &Into) {
  constexpr size_t ExactBins = 16;
  TripCounts Sum;
  std::map<uint64_t, TripBin> Exact, Coarse;
  auto Add = [](TripBin &Bin, TripBin More) {
    Bin = {Bin.Instances ? std::min(Bin.Min, More.Min) : More.Min,
           std::max(Bin.Max, More.Max), Bin.Instances + More.Instances};
  };
  for (const ProbeHistory *Thread : Threads) {
    const record::Counts &Own = Thread->Counts;
    uint64_t Before = Sum.Instances;
    auto Count = [&](uint64_t Low, TripBin Bin) {
      Add(Exact[Low], Bin);
      Add(Coarse[bit_floor(Low)], Bin);
      Sum.Instances += Bin.Instances;
    };
    for (uint64_t Trips = 0; Trips < record::SmallTrips; ++Trips)
      if (Own.Small[Trips]) {
        Count(Trips, {Trips, Trips, Own.Small[Trips]});
        Sum.Total += Trips * Own.Small[Trips];
      }
    for (const auto &[Power, Instances] : enumerate(Own.Large))
      if (uint64_t Low = uint64_t(1) << Power; Instances)
        Count(Low, {std::max(Low, Own.LargeMin),
                    std::min(2 * Low - 1, Own.LargeMax), Instances});
    Sum.Total += Own.LargeTotal;
    uint64_t Finished = Sum.Instances - Before;
    Into.Unfinished += std::max(Thread->entries(), Finished) - Finished;
  }
  append_range(Into.Histogram,
               make_second_range(Exact.size() <= ExactBins ? Exact : Coarse));
  if (Sum.Instances) {
    Sum.Min = Into.Histogram.front().Min;
    Sum.Max = Into.Histogram.back().Max;
  }
  return Sum;
}

/// How many of the loop's passes each one that \p Watch saw stands for.
static double weightOf(const WatchedInstance &Watch) {
  return Watch.Weight *
         std::max(double(Watch.Trips) / std::max<uint64_t>(Watch.Passes, 1),
                  1.0);
}

static std::vector<PathShare> sharePaths(Histories Threads, const Probe &Of) {
  std::map<uint64_t, double> Counts;
  double Total = 0;
  for (const ProbeHistory *Thread : Threads)
    for (const WatchedInstance &Watch : Thread->Watches) {
      Total += weightOf(Watch) * std::min(Watch.Passes, Watch.Trips);
      for (const auto &Path : Watch.Paths)
        if (Path.Count && Watch.Trips)
          Counts[Path.Blocks] += weightOf(Watch) * Path.Count;
    }
  std::vector<PathShare> Paths;
  for (const auto &[Bits, Count] : Counts) {
    PathShare &New = Paths.emplace_back();
    New.Share = std::min(Count / Total, 1.0);
    for (const auto &[Bit, Address] :
         enumerate(ArrayRef(Of.Blocks).take_front(64)))
      if (Bits >> Bit & 1)
        New.Blocks.push_back(Address);
  }
  stable_sort(Paths, [](auto &A, auto &B) { return A.Share > B.Share; });
  Paths.resize(std::min<size_t>(Paths.size(), record::MaxPaths));
  return Paths;
}

/// A regular stream goes on as it began where only a part of it was watched.
static std::optional<StreamTrace> traceStream(Histories Threads, size_t Index,
                                              const StreamSummary &Known) {
  constexpr double LineBytes = 64, ElementBytes = 8;
  StreamTrace Result;
  std::map<int64_t, double> Strides;
  double Instances = 0, Steps = 0;
  for (const ProbeHistory *Thread : Threads)
    for (const WatchedInstance &Watch : Thread->Watches) {
      if (Index >= Watch.Streams.size() || !Watch.Streams[Index].Accesses)
        continue;
      const record::WatchedStream &Seen = Watch.Streams[Index];
      double Scale = weightOf(Watch) / Watch.Weight,
             Accesses = Seen.Accesses * Scale;
      bool IsRegular = Seen.Regular && Seen.Regular + 1 == Seen.Accesses;
      double Span = IsRegular && Seen.Stride
                        ? std::abs(double(Seen.Stride)) * Accesses
                        : Seen.Highest - Seen.Lowest + ElementBytes;
      Result.SpanBytes += Watch.Weight * Span;
      Result.FootprintBytes +=
          Watch.Weight *
          (Known.Stride == "unit"
               ? Span
               : std::min(Span, Accesses * LineBytes *
                                    std::max({Known.Loads, Known.Stores, 1U})));
      Instances += Watch.Weight;
      Steps += weightOf(Watch) * (Seen.Accesses - 1);
      Strides[Seen.Stride] += weightOf(Watch) * Seen.Regular;
    }
  if (!Instances)
    return std::nullopt;
  Result.SpanBytes /= Instances;
  Result.FootprintBytes /= Instances;
  auto [Stride, Count] = *max_element(Strides, less_second());
  Result.Regularity = Steps ? std::min(Count / Steps, 1.0) : 0;
  if (Result.Regularity > 0.5)
    Result.StrideBytes = Stride;
  return Result;
}

static void traceStreams(Histories Threads, const Probe &Of,
                         const StaticLoop &Loop, TraceFigures &Into) {
  for (const auto &[Index, Stream] : enumerate(Loop.Streams)) {
    if (!moves(Stream))
      continue;
    size_t Watched =
        find(Of.Streams, Stream.Instructions.front()) - Of.Streams.begin();
    if (std::optional<StreamTrace> Found =
            traceStream(Threads, Watched, Stream)) {
      Found->Stream = Index;
      Found->Array = Stream.Array;
      Into.Streams.push_back(*Found);
    }
  }
}

/// A compiler may turn one source loop into a nest, whose inner loop runs only
/// some stretches of it.
static bool isSplitFromParent(const Experiment &Run, const StaticLoop &Loop) {
  if (!Loop.Parent || Loop.EndLine <= Loop.Line)
    return false;
  const StaticLoop &Parent = Run.Loops[*Loop.Parent].Code;
  return Parent.File == Loop.File && Parent.Line == Loop.Line &&
         Parent.EndLine == Loop.EndLine && !Loop.InlineChain.empty() &&
         !Parent.InlineChain.empty() &&
         Parent.InlineChain.front().Column == Loop.InlineChain.front().Column;
}

static std::optional<unsigned> sourceFactor(const Experiment &Run,
                                            const StaticLoop &Loop) {
  bool IsSplit =
      isSplitFromParent(Run, Loop) ||
      (Loop.Kind != "innermost" && any_of(Run.Loops, [&](auto &Other) {
         return Other.Code.Parent == Loop.Id &&
                isSplitFromParent(Run, Other.Code);
       }));
  return IsSplit ? std::nullopt : Loop.SourceIterations;
}

static std::string findDoubt(const ProbeRecords &Records, const Probe &Of,
                             Histories Threads) {
  if (!Of.Refusal.empty())
    return Of.Refusal;
  if (Records.AreIncomplete)
    return "not all of the probes' records could be kept";
  if (any_of(Threads, [](auto *Thread) { return Thread->Counts.Confused; }))
    return "an exit matched no entry, as when coroutines or signal handlers "
           "share the loop, or it catches what it throws";
  return "";
}

void traceLoop(const TraceSource &Source, const Probe &Of, unsigned Id,
               Experiment &Run) {
  MeasuredLoop &Loop = Run.Loops[Id];
  auto Named = historiesOf(Source.Records, Of);
  auto Threads = to_vector(make_second_range(Named));
  Loop.Trips = Loop.SourceTrips = std::nullopt;
  Loop.Trace.reset();
  Loop.TripsUnknownBecause = findDoubt(Source.Records, Of, Threads);
  if (!Loop.TripsUnknownBecause.empty())
    return;

  std::optional<unsigned> Factor = sourceFactor(Run, Loop.Code);
  auto Describe = [&](Histories Own, TraceFigures &Into,
                      std::optional<TripCounts> &SourceTrips) {
    TripCounts Trips = countTrips(Own, Into);
    if (Factor) {
      SourceTrips = Trips.times(*Factor);
      for (const TripBin &Bin : Into.Histogram)
        Into.SourceHistogram.push_back(
            {Bin.Min * *Factor, Bin.Max * *Factor, Bin.Instances});
    }
    describeTimes(Source, Own, Into);
    Into.Paths = sharePaths(Own, Of);
    traceStreams(Own, Of, Loop.Code, Into);
    return Trips;
  };
  Loop.Trips = Describe(Threads, Loop.Trace.emplace(), Loop.SourceTrips);
  for (const auto &[Name, History] :
       ArrayRef(Named).take_front(ListedThreads)) {
    ThreadTrace &Thread = Loop.Trace->Threads.emplace_back();
    static_cast<ThreadName &>(Thread) = Name;
    Thread.Trips = Describe(History, Thread, Thread.SourceTrips);
  }
}

static ArgumentValues shareValues(Histories Threads, unsigned Index,
                                  const IntegerArgument &Argument) {
  constexpr size_t ListedValues = 8;
  ArgumentValues Result = {Argument.Name, 0, 0, 0, {}};
  std::map<int64_t, double> Weights;
  double Total = 0;
  unsigned Bits = 8 * std::clamp(Argument.Bytes, 1U, 8U);
  for (const ProbeHistory *Thread : Threads)
    for (const record::Arguments &Call : Thread->Calls) {
      if (!(Call.Known >> Index & 1))
        continue;
      uint64_t Raw = Call.Values[Index] & maskTrailingOnes<uint64_t>(Bits);
      Weights[Argument.IsSigned ? SignExtend64(Raw, Bits) : Raw] += Call.Weight;
      Total += Call.Weight;
      ++Result.Samples;
    }
  for (auto [Value, Weight] : Weights)
    Result.Values.push_back({Value, Weight / Total});
  if (Result.Values.empty())
    return Result;
  Result.Min = Result.Values.front().Value;
  Result.Max = Result.Values.back().Value;
  stable_sort(Result.Values,
              [](auto &A, auto &B) { return A.Share > B.Share; });
  Result.Values.resize(std::min(Result.Values.size(), ListedValues));
  return Result;
}

std::optional<FunctionTrace> traceCalls(const ProbeRecords &Records,
                                        const Probe &Of) {
  auto Named = historiesOf(Records, Of);
  if (Named.empty() || !findDoubt(Records, Of, {}).empty())
    return std::nullopt;
  auto Describe = [&](Histories Threads, CallFigures &Into) {
    for (const ProbeHistory *Thread : Threads)
      Into.Calls += Thread->entries();
    for (const auto &[Index, Argument] :
         enumerate(ArrayRef(Of.Arguments).take_front(record::MaxArguments)))
      if (ArgumentValues Seen = shareValues(Threads, Index, Argument);
          Seen.Samples)
        Into.Arguments.push_back(std::move(Seen));
  };
  FunctionTrace Trace;
  Describe(to_vector(make_second_range(Named)), Trace);
  for (const auto &[Name, History] :
       ArrayRef(Named).take_front(ListedThreads)) {
    ThreadCalls &Thread = Trace.Threads.emplace_back();
    static_cast<ThreadName &>(Thread) = Name;
    Describe(History, Thread);
  }
  return Trace;
}

} // namespace loopsmith

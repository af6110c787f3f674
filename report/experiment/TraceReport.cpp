#include "report/experiment/TraceReport.h"

#include "analysis/trace/Verdict.h"
#include "report/Format.h"
#include "report/experiment/ExperimentWords.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using llvm::formatv;

namespace loopsmith {

/// By their samples, or without any, by their timed instances.
static std::vector<const MeasuredLoop *> listTraced(const Experiment &Run) {
  std::vector<const MeasuredLoop *> Loops;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (Loop.Trace && Loop.Trips &&
        (Loop.Trips->Instances || Loop.Trace->Unfinished))
      Loops.push_back(&Loop);
  auto Key = [](const MeasuredLoop *Loop) {
    return std::tuple(Loop->Samples, Loop->isInnermost(),
                      Loop->Trace->Cycles.value_or(Spread()).Mean *
                          Loop->Trips->Total);
  };
  llvm::stable_sort(Loops, [&](auto *A, auto *B) { return Key(A) > Key(B); });
  return Loops;
}

static Cell cycles(std::optional<double> Value,
                   std::optional<double> Duration) {
  Cell Made = Cell::count(Value);
  Made.Quality = Value && Duration ? durationQuality(*Duration) : "good";
  return Made;
}

Table tripTable(const Experiment &Run) {
  Table Trips = {"Trips",
                 std::string(TripNote) +
                     " An outer loop's cycles include its inner loops and the "
                     "cost of counting those. Rates are those of one thread.",
                 {"loop", ">instances", ">min", ">mean", ">max", ">cycles",
                  ">GFLOP/s", ">GB/s", ">unfinished", "varies with",
                  "function"},
                 {}};
  for (const MeasuredLoop *Loop : listTraced(Run)) {
    const TripCounts &Counts = *Loop->Trips;
    const LoopTrace &Trace = *Loop->Trace;
    const Workload &Work = Loop->Code.Work;
    auto IfAny = [&](double Value) {
      return Cell::count(Counts.Instances ? std::optional(Value)
                                          : std::nullopt);
    };
    Trips.Rows.push_back(
        {loopCell(Loop->Code), Cell::count(Counts.Instances), IfAny(Counts.Min),
         IfAny(Counts.mean()), IfAny(Counts.Max),
         cycles(Trace.Cycles ? std::optional(Trace.Cycles->Median)
                             : std::nullopt,
                Trace.InstanceCycles),
         Cell::giga(Run.perSecond(*Loop, Work.Flops)),
         Cell::giga(Run.perSecond(*Loop, Work.BytesLoaded + Work.BytesStored)),
         Cell::count(Trace.Unfinished),
         Trace.Variation.empty() ? UnknownFigure : Trace.Variation,
         briefFunctionName(Loop->Code.Function)});
  }
  return named("trips", std::move(Trips));
}

std::string describeBucket(double From, std::optional<double> To) {
  return To ? formatNumber(From) + " to " + formatNumber(To)
            : "over " + formatNumber(From);
}

Table bucketTable(const Experiment &Run) {
  constexpr size_t ShownNumbers = 4;
  Table Buckets = {
      "Instances by cycles per iteration",
      "An instance is one run of a loop. The shares are of that loop's "
      "instances and time, and come from a sample. 'Such as' numbers some of "
      "the instances.",
      {"loop", "cycles", ">instances", ">time", ">mean trips", "such as"},
      {}};
  for (const MeasuredLoop *Loop : listTraced(Run))
    for (const CycleBucket &Bucket : Loop->Trace->Buckets) {
      std::vector<std::string> Numbers;
      for (uint64_t Number :
           ArrayRef(Bucket.Instances).take_front(ShownNumbers))
        Numbers.push_back(std::to_string(Number));
      Buckets.Rows.push_back(
          {loopCell(Loop->Code), describeBucket(Bucket.From, Bucket.To),
           Cell::share(Bucket.InstanceShare), Cell::share(Bucket.TimeShare),
           Cell::count(Bucket.MeanTrips), llvm::join(Numbers, ", ")});
    }
  return named("buckets", std::move(Buckets));
}

Table streamTable(const Experiment &Run) {
  Table Streams = {
      "Array accesses at run time",
      "Sizes are in bytes. 'Stride' is how far the address moves in one "
      "iteration of the machine code, and 'regular' is the share of the "
      "iterations in which it does. In one run of the loop, 'span' reaches "
      "from the lowest address to the highest, and 'footprint' is the part of "
      "that in the cache lines that are used.",
      {"loop", "array", ">stride", ">regular", ">span", ">footprint"},
      {}};
  for (const MeasuredLoop *Loop : listTraced(Run))
    for (const StreamTrace &Stream : Loop->Trace->Streams)
      Streams.Rows.push_back(
          {loopCell(Loop->Code),
           Stream.Array.empty() ? "access " + std::to_string(Stream.Stream)
                                : Stream.Array,
           Cell::count(Stream.StrideBytes), Cell::share(Stream.Regularity),
           Cell::count(Stream.SpanBytes), Cell::count(Stream.FootprintBytes)});
  return named("streams", std::move(Streams));
}

Table argumentTable(const Experiment &Run) {
  constexpr size_t ShownValues = 3;
  Table Arguments = {
      "Integer arguments",
      "Calls are counted, and values come from a sample of them.",
      {"function", ">calls", "argument", ">min", ">max", "commonest"},
      {}};
  for (const MeasuredFunction &Function : Run.Functions) {
    if (!Function.Trace)
      continue;
    for (const ArgumentValues &Argument : Function.Trace->Arguments) {
      std::vector<std::string> Values;
      for (const ValueShare &Each :
           ArrayRef(Argument.Values).take_front(ShownValues))
        Values.push_back(
            formatv("{0} ({1})", Each.Value, formatPercent(Each.Share, 0)));
      Arguments.Rows.push_back(
          {briefFunctionName(Function.Name), Cell::count(Function.Trace->Calls),
           Argument.Name, Cell::count(Argument.Min), Cell::count(Argument.Max),
           llvm::join(Values, ", ")});
    }
  }
  return named("arguments", std::move(Arguments));
}

std::vector<std::pair<std::string, const VariantFigures *>>
listVariants(const MeasuredLoop &Loop) {
  static const std::pair<const char *, const char *> Titles[] = {
      {"ref", "unchanged"},
      {"fp", "arithmetic only"},
      {"ls", "loads and stores only"},
      {"fes", "tests and jumps only"},
      {"dl1", "all data in L1 cache"},
      {"no_scalar_integer", "the same, no integer work"},
      {"copy", "stores change nothing"},
      {"no_divide", "no divisions or roots"},
      {"prefetch_4", "prefetch 4 lines ahead"},
      {"prefetch_16", "prefetch 16 lines ahead"},
      {"prefetch_64", "prefetch 64 lines ahead"}};
  std::vector<std::pair<std::string, const VariantFigures *>> List;
  for (const auto &[Key, Title] : Titles)
    if (auto Found = Loop.Variants.Kinds.find(Key);
        Found != Loop.Variants.Kinds.end())
      List.emplace_back(Title, &Found->second);
  for (const VariantFigures &Array : Loop.Variants.Arrays)
    List.emplace_back(describeArray(Loop.Code, Array) + " in L1 cache", &Array);
  return List;
}

Table variantTable(ArrayRef<MeasuredLoop> Loops) {
  Table Variants = {
      "Variants",
      "A variant is a changed copy of a loop, timed in the running program. L1 "
      "is the fastest cache. 'Cycles' is the time of one iteration of the "
      "machine code. It is rough (~) if the whole loop takes under 500 cycles, "
      "and unreliable (?) under 250. 'Stability' is how far the median run is "
      "above the fastest, and 'threads' is the same between threads.",
      {"loop", "variant", ">cycles", ">speedup", ">min", ">median", ">mean",
       ">max", ">stability", ">threads", ">runs", "refused, as"},
      {}};
  for (const MeasuredLoop &Loop : Loops) {
    auto Refuse = [&](const std::string &Title, const std::string &Reason) {
      std::vector<Cell> &Row =
          Variants.Rows.emplace_back(Variants.Headings.size(), "");
      Row[0] = loopCell(Loop.Code);
      Row[1] = Title;
      Row.back() = Reason;
    };
    if (!Loop.Variants.UnknownBecause.empty())
      Refuse("all", Loop.Variants.UnknownBecause);
    for (const auto &[Title, Own] : listVariants(Loop)) {
      if (!Own->Instances || !Own->OverThreads || !Loop.Variants.Result) {
        Refuse(Title, Own->RefusedBecause);
        continue;
      }
      const Spread &Runs = *Own->Instances;
      Variants.Rows.push_back(
          {loopCell(Loop.Code), Title,
           cycles(Own->Cycles, Loop.Variants.Result->InstanceCycles),
           Cell::ratio(Own->Speedup), Cell::count(Runs.Min),
           Cell::count(Runs.Median), Cell::count(Runs.Mean),
           Cell::count(Runs.Max), Cell::share(Runs.stability()),
           Cell::share(Own->OverThreads->stability()), Cell::count(Runs.Count),
           ""});
    }
  }
  return Variants;
}

std::string describeVerdict(const MeasuredLoop &Loop) {
  const std::optional<Verdict> &Result = Loop.Variants.Result;
  if (!Result)
    return Loop.Variants.UnknownBecause.empty()
               ? ""
               : "No variants, as " + Loop.Variants.UnknownBecause + ".";
  std::string Text = asSentence(Result->Message);
  if (isCopyFarOff(*Result))
    return Text;
  if (Result->InstanceCycles < TrustedCycles)
    Text += formatv(" {0}: one run of the loop takes only {1} cycles.",
                    Result->InstanceCycles < UsableCycles ? "Unreliable"
                                                          : "Caution",
                    formatNumber(std::round(Result->InstanceCycles)));
  else if (Result->RefDiffers)
    Text +=
        formatv(" Caution: an unchanged copy took {0} of the original's time.",
                formatPercent(Result->RefToOriginal, 0));
  return Text;
}

std::string renderInstrumented(ArrayRef<MeasuredLoop> Loops, StringRef Path) {
  std::string Text;
  size_t Patched = 0, Innermost = 0, InnermostPatched = 0;
  for (const MeasuredLoop &Loop : Loops) {
    bool IsPatched = Loop.TripsUnknownBecause.empty();
    Patched += IsPatched;
    Innermost += Loop.isInnermost();
    InnermostPatched += IsPatched && Loop.isInnermost();
    if (!IsPatched)
      Text += formatv("Skipped {0} in {1}: {2}.\n", loopCell(Loop.Code).Text,
                      briefFunctionName(Loop.Code.Function),
                      Loop.TripsUnknownBecause);
  }
  Text += formatv(
      "{0} has probes in {1:N} of {2}, and in {3:N} of the {4:N} innermost.\n"
      "Run it with LOOPSMITH_OUTPUT=DIR, and then: loopsmith report DIR\n",
      Path, Patched, formatCount(Loops.size(), "loop"), InnermostPatched,
      Innermost);
  return withoutControls(Text);
}

} // namespace loopsmith

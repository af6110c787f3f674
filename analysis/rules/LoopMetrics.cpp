#include "analysis/experiment/SourceLoops.h"
#include "analysis/rules/MetricTable.h"

namespace loopsmith::rules {

using Loop = MeasuredLoop;
using Number = std::optional<double>;
using Text = std::optional<std::string>;

static void addStatic(MetricTable<Loop> Table) {
  Table.From = Source::Static;
  Table.add("innermost", "It has no inner loop.", &Loop::isInnermost)
      .IsInSource = true;
  Table
      .add("role", "'main', 'peel', 'tail' or 'version'.",
           [](const Loop &L) { return L.Code.Role; })
      .IsInSource = true;
  Table
      .add("depth", "1 for an outermost loop.",
           [](const Loop &L) { return L.Code.Depth; })
      .IsInSource = true;
  for (auto [Name, Summary, Field] :
       {std::tuple("language", "'c', 'c++' or 'fortran', or else empty.",
                   &StaticLoop::SourceLanguage),
        {"compiler", "'clang', 'gcc', 'flang' or 'gfortran', or else empty.",
         &StaticLoop::Compiler}})
    Table
        .add(Name, Summary,
             [Field = Field](const Loop &L) { return L.Code.*Field; })
        .IsInSource = true;
  Table.add("paths", "The ways through its body.",
            [](const Loop &L) { return L.Code.Paths; });
  Table.add("unroll", "Copies of the body in one machine iteration.",
            [](const Loop &L) { return L.Code.Unroll; });
  for (auto [Name, What, Field] :
       {std::tuple("instructions", "Instructions", &Workload::Instructions),
        std::tuple("flops", "Floating-point operations", &Workload::Flops),
        std::tuple("loads", "Loads", &Workload::Loads),
        std::tuple("stores", "Stores", &Workload::Stores),
        std::tuple("stack_loads", "Loads from the stack",
                   &Workload::StackLoads)})
    Table.add(Name, std::string(What) + " in one machine iteration.",
              [Field = Field](const Loop &L) { return L.Code.Work.*Field; });
  Table.add("vectorization_ratio", "Packed over packable instructions.",
            [](const Loop &L) { return L.Code.Work.VectorizationRatio; });
  Table.add("vector_length_use", "The share of the widest vector in use.",
            [](const Loop &L) { return L.Code.Work.VectorLengthUse; });
  Table.add("cycles", "Modelled cycles of one iteration, with data in L1.",
            [](const Loop &L) {
              return L.Code.Time ? Number(L.Code.Time->Cycles) : Number();
            });
  for (auto [Name, Field] : {std::pair("zero", &StrideCounts::Zero),
                             std::pair("unit", &StrideCounts::Unit),
                             std::pair("constant", &StrideCounts::Constant),
                             std::pair("unknown", &StrideCounts::Unknown),
                             std::pair("indirect", &StrideCounts::Indirect)})
    Table.add(std::string("strides.") + Name,
              std::string("Address streams of ") + Name + " stride.",
              [Field = Field](const Loop &L) { return L.Code.Strides.*Field; });
  for (const char *Name :
       {"no_scalar_integer", "fp_vectorized", "fully_vectorized", "fp_only",
        "no_divide", "perfect_flow", "no_recurrence"})
    Table.add(std::string("what_if.") + Name,
              "The loop's modelled speedup under this what-if.",
              [Name](const Loop &L) { return lookUp(L.Code.WhatIfs, Name); });
  Table.add(
      "issue", "The loop has the issue of this name.",
      [](const Loop &L, StringRef Name) {
        return llvm::any_of(L.Code.Issues,
                            [&](auto &Each) { return Each.Rule == Name; });
      },
      "indirect-access");
  Table.add(
      "calls", "It calls a function with this text in its name.",
      [](const Loop &L, StringRef Part) {
        return llvm::any_of(
            L.Code.Calls, [&](StringRef Name) { return Name.contains(Part); });
      },
      "pow");
  Table.From = Source::Remarks;
  Table.add(
      "remark", "A remark that the plugin recorded has this text.",
      [](const Loop &L, StringRef Part) {
        return llvm::any_of(L.Code.Remarks, [&](auto &Each) {
          return StringRef(Each.Message).contains(Part);
        });
      },
      "not vectorized");
  Table.From = Source::OtherCompiler;
  Table.add("other_vectorization_ratio",
            "vectorization_ratio with GCC in place of LLVM, or the reverse. "
            "Only 'optimize' measures it.",
            &Loop::OtherVectorizationRatio);
}

static double calleeCoverage(const Loop &L, const Subject &Asker) {
  std::map<StringRef, double> &Coverage = Asker.Known->CoverageByName;
  if (Coverage.empty())
    for (const MeasuredFunction &Each : Asker.Run->Functions)
      Coverage[Each.Name] += Each.Category == "user" ? Each.Coverage : 0;
  double Sum = 0;
  for (StringRef Name : L.Code.Calls)
    if (auto Found = Coverage.find(Name); Found != Coverage.end())
      Sum += Found->second;
  return std::min(Sum, L.CoverageWithCallees.value_or(1));
}

static void addSampled(MetricTable<Loop> Table) {
  Table
      .add("coverage", "Its share of the time, without inner loops.",
           &Loop::Coverage)
      .ByThread = [](const Subject &Of) {
    return overThreads(*Of.Run, [&](const ThreadTime &Thread) {
      auto Own = Thread.Loops.find(Of.Index);
      return Own == Thread.Loops.end() ? 0
                                       : double(Own->second) / Thread.Samples;
    });
  };
  Table.add("inclusive_coverage", "The same, with inner loops.",
            &Loop::InclusiveCoverage);
  Table.add("coverage_with_callees", "The same, with all that it calls too.",
            &Loop::CoverageWithCallees);
  Table.add("callee_coverage",
            "The share of the program's own functions that it calls directly.",
            calleeCoverage);
  Table.add(
      "source_coverage",
      "The coverage of all the machine loops that its source loop became.",
      [](const Loop &, const Subject &Of) {
        return Of.sumOverCopies(&Loop::Coverage);
      });
  Table.add("body_coverage",
            "The same, with what those call, apart from other loops of yours.",
            [](const Loop &, const Subject &Of) {
              return Of.sumOverCopies(&Loop::bodyCoverage);
            });
  for (bool OfRemainders : {true, false})
    Table.add(
        OfRemainders ? "remainder_samples" : "main_samples",
        OfRemainders
            ? "The samples in the peel and tail loops of its source loop."
            : "The samples in the other machine loops of its source loop.",
        [OfRemainders](const Loop &, const Subject &Of) {
          return Of.sumOverCopies([&](const Loop &Each) {
            return Each.isRemainder() == OfRemainders ? Each.Samples : 0;
          });
        });
  Table.add("samples", "Without inner loops.", &Loop::Samples);
  Table.From = Source::Counters;
  Table.add(
      "event", "The count of an event that --event named.",
      [](const Loop &L, StringRef Name) { return lookUp(L.Events, Name); },
      "cache-misses");
}

static Number ofTrips(const std::optional<TripCounts> &Trips,
                      double (*Read)(const TripCounts &)) {
  return Trips && Trips->Instances ? Number(Read(*Trips)) : Number();
}

/// A metric that the loop and each of its threads have.
template <typename Reader>
static void addTraced(MetricTable<Loop> &Table, const char *Name,
                      const char *Summary, Reader Read) {
  Table
      .add(Name, Summary,
           [Read](const Loop &L) {
             return L.Trace ? Read(L.Trips, L.SourceTrips, *L.Trace) : Number();
           })
      .ByThread = [Read](const Subject &Of) {
    std::vector<double> Values;
    if (const auto &Trace = Of.Run->Loops[Of.Index].Trace)
      for (const ThreadTrace &Thread : Trace->Threads)
        if (Number Own = Read(Thread.Trips, Thread.SourceTrips, Thread))
          Values.push_back(*Own);
    return Values;
  };
}

static void addTraced(MetricTable<Loop> Table) {
  Table.From = Source::Traced;
  using Reader = double (*)(const TripCounts &);
  using Trips = const std::optional<TripCounts> &;
  static const struct {
    const char *Name, *Summary;
    bool OfSource;
    Reader Read;
  } Counts[] = {{"instances", "How often the loop ran.", false,
                 [](const TripCounts &T) -> double { return T.Instances; }},
                {"machine_trips", "Mean machine iterations of an instance.",
                 false, [](const TripCounts &T) { return T.mean(); }},
                {"trips", "Mean source iterations of an instance.", true,
                 [](const TripCounts &T) { return T.mean(); }},
                {"fewest_trips", "The fewest source iterations of an instance.",
                 true, [](const TripCounts &T) -> double { return T.Min; }},
                {"most_trips", "The most source iterations of an instance.",
                 true, [](const TripCounts &T) -> double { return T.Max; }}};
  for (const auto &Each : Counts)
    addTraced(Table, Each.Name, Each.Summary,
              [&Each](Trips Machine, Trips Written, const TraceFigures &) {
                return ofTrips(Each.OfSource ? Written : Machine, Each.Read);
              });
  addTraced(Table, "measured_cycles", "Median cycles of a machine iteration.",
            [](Trips, Trips, const TraceFigures &Trace) {
              return Trace.Cycles ? Number(Trace.Cycles->Median) : Number();
            });
  Table.add("variation",
            "What its cycles follow: 'none', 'trip-count', 'call-site', 'both' "
            "or 'other'.",
            [](const Loop &L) {
              return L.Trace ? Text(L.Trace->Variation) : Text();
            });
  Table.add("traced_instance_cycles",
            "The cycles of a usual instance, as traced.", [](const Loop &L) {
              return L.Trace ? Number(L.Trace->InstanceCycles) : Number();
            });
  Table.add("footprint", "Bytes of the cache lines that one instance uses.",
            [](const Loop &L) {
              Number Sum;
              for (size_t I = 0; L.Trace && I < L.Trace->Streams.size(); ++I)
                Sum = Sum.value_or(0) + L.Trace->Streams[I].FootprintBytes;
              return Sum;
            });
}

static void addSourceTrips(MetricTable<Loop> Table) {
  Table.From = Source::Traced;
  auto Add = [&](const char *Name, const char *Summary, auto Field) {
    Table.add(Name, Summary, [Field](const Loop &, const Subject &Of) {
      return findSourceTrips(*Of.Run, Of.copies()).*Field;
    });
  };
  Add("source_loop.trips",
      "Mean iterations of its source loop, over all the machine loops that "
      "this "
      "became.",
      &SourceLoopTrips::Mean);
  Add("source_loop.fewest_trips", "The fewest, if that is known.",
      &SourceLoopTrips::Fewest);
  Add("source_loop.most_trips", "The most, if that is known.",
      &SourceLoopTrips::Most);
}

static void addVariants(MetricTable<Loop> Table) {
  Table.From = Source::Variant;
  for (const char *Key :
       {"fes", "fp", "ls", "dl1", "no_scalar_integer", "no_divide",
        "prefetch_4", "prefetch_16", "prefetch_64"})
    Table.add(std::string("variant.") + Key,
              "The loop's measured speedup in this variant.",
              [Key](const Loop &L) {
                const VariantFigures *Own = L.Variants.find(Key);
                return Own ? Own->Speedup : Number();
              });
  Table.add("bound", "The verdict of the variants, such as 'data' or 'divide'.",
            [](const Loop &L) {
              return L.Variants.Result ? Text(L.Variants.Result->Bound)
                                       : Text();
            });
  Table.add("verdict", "The same in words.", [](const Loop &L) {
    return L.Variants.Result ? Text(L.Variants.Result->Message) : Text();
  });
  Table.add("instance_cycles", "The cycles of a usual instance.",
            [](const Loop &L) {
              const std::optional<Verdict> &Result = L.Variants.Result;
              return Result ? Number(Result->InstanceCycles) : Number();
            });
  Table.add(
      "strides.colliding",
      "Address streams whose stride is a multiple of 1024 bytes, so that they "
      "use few sets of a cache.",
      [](const Loop &L) {
        return llvm::count_if(L.Code.Streams, [](const StreamSummary &Each) {
          return Each.StepBytes.value_or(0) && *Each.StepBytes % 1024 == 0;
        });
      });
  Table.add("culprit", "The array that would gain most from being in L1.",
            [](const Loop &L) {
              const std::optional<Verdict> &Result = L.Variants.Result;
              if (!Result || !Result->Culprit)
                return Text();
              const std::string &Name =
                  L.Variants.Arrays[*Result->Culprit].Array;
              return Name.empty() ? Text() : Name;
            });
}

void addLoopMetrics(std::vector<Metric> &All) {
  MetricTable<Loop> Table{All, Scope::Loop,
                          [](const Subject &Of) -> const Loop & {
                            return Of.Run->Loops[Of.Index];
                          }};
  addStatic(Table);
  addCodeMetrics(Table);
  addSourceMetrics(Table);
  addSampled(Table);
  addTraced(Table);
  addSourceTrips(Table);
  addVariants(Table);
}

} // namespace loopsmith::rules

// The metrics of the program and of its functions.

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/SampledModule.h"
#include "analysis/experiment/Shares.h"
#include "analysis/rules/MetricTable.h"

namespace loopsmith::rules {

using Number = std::optional<double>;
using Text = std::optional<std::string>;

std::vector<double>
overThreads(const Experiment &Run,
            llvm::function_ref<double(const ThreadTime &)> Read) {
  std::vector<double> Values;
  for (const ThreadTime &Thread : Run.Threads)
    if (Thread.Works && Thread.Samples && Thread.total() > 0)
      Values.push_back(Read(Thread));
  return Values;
}

static double kernelSeconds(const Experiment &Run) {
  double Seconds = Run.Unsampled.Kernel;
  for (const ThreadTime &Thread : Run.Threads)
    Seconds +=
        (Run.ByTimers ? Thread.KernelSeconds : 0) - Thread.RuntimeKernelSeconds;
  return std::max(Seconds, 0.0);
}

/// That of the hottest loop of the user's that tells.
static Text ofOwnCode(const Experiment &Run, std::string StaticLoop::*Field) {
  for (const MeasuredLoop &Loop : Run.Loops)
    if (Loop.isUserCode() && !isSystemFile(Loop.Code.Module) &&
        !(Loop.Code.*Field).empty())
      return Loop.Code.*Field;
  return std::nullopt;
}

static double coverageWithIssue(const Experiment &Run, StringRef Name) {
  double Sum = 0;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (Loop.isUserCode() && llvm::any_of(Loop.Code.Issues, [&](auto &Each) {
          return Each.Rule == Name;
        }))
      Sum += Loop.Coverage;
  return Sum;
}

namespace {

struct LibraryCall {
  std::string Callee, Place;
};

} // namespace

/// The call in the user's code that leads to the most time in \p Category.
static std::optional<LibraryCall> findHottestCall(const Experiment &Run,
                                                  StringRef Category) {
  std::map<StringRef, StringRef> Categories;
  for (const MeasuredFunction &Each : Run.Functions)
    Categories.emplace(Each.Name, Each.Category);
  std::map<std::pair<StringRef, std::string>, uint64_t> Samples;
  for (const CallNode &Each : Run.CallTree) {
    if (auto Own = Categories.find(Each.Place.Function);
        Own == Categories.end() || Own->second != Category)
      continue;
    const CallNode *Call = &Each;
    while (Call->Caller &&
           (!Call->Place.Line || isSystemFile(Call->Place.File) ||
            isSystemFile(Run.CallTree[*Call->Caller].Place.Module)))
      Call = &Run.CallTree[*Call->Caller];
    if (Call->Place.Line)
      Samples[{Call->Place.Function, describePlace(Call->Place)}] +=
          Each.Samples;
  }
  auto Most = llvm::max_element(Samples, llvm::less_second());
  if (Most == Samples.end())
    return std::nullopt;
  return LibraryCall{Most->first.first.split('(').first.split('@').first.str(),
                     Most->first.second};
}

static void addProgramMetrics(std::vector<Metric> &All) {
  using Run = Experiment;
  MetricTable<Run> Table{
      All, Scope::Program,
      [](const Subject &Of) -> const Run & { return *Of.Run; }};
  Table.add("run_seconds", "The elapsed time.",
            [](const Run &R) { return R.Result.WallSeconds; });
  Table.add("complete", "The program ran to a successful end.",
            [](const Run &R) { return R.wasSampled() && !R.isPartial(); });
  Table.add("numa_nodes", "The most memory nodes that one of its hosts has.",
            [](const Run &R) {
              std::optional<unsigned> Most;
              for (const NodeTime &Each : R.Parallel.Nodes)
                if (Each.Machine)
                  Most = std::max<unsigned>(Most.value_or(0),
                                            Each.Machine->NumaNodes);
              return Most;
            });
  Table.add("all_seconds",
            "The time of all working threads, of which a call's or a region's "
            "time is a share.",
            [](const Run &R) { return R.Parallel.ClockedSeconds; });
  Table.add("peak_memory", "The most bytes that one process had resident.",
            [](const Run &R) {
              return R.Result.PeakMemoryBytes ? Number(R.Result.PeakMemoryBytes)
                                              : Number();
            });
  Table.add("run_samples", "All samples of the run.", &Run::Samples);
  Table.add("ranks", "Those of MPI or OpenSHMEM; 0 if there are none.",
            [](const Run &R) { return R.Parallel.Ranks; });
  Table.add("run_threads", "The most threads that worked at once.",
            [](const Run &R) { return R.Parallel.Width; });
  for (const char *Name : CategoryNames)
    Table
        .add(std::string("time.") + Name, "This category's share of all time.",
             [Name](const Run &R) { return lookUp(R.Categories, Name); })
        .ByThread = [Name](const Subject &Of) {
      return overThreads(*Of.Run, [&](const ThreadTime &Thread) {
        return lookUp(Thread.Categories, Name).value_or(0) / Thread.total();
      });
    };
  Table.add("time.loops", "The share of all time in loops.",
            [](const Run &R) { return R.loopCoverage(false); });
  Table.add("time.innermost", "The same in innermost loops.",
            [](const Run &R) { return R.loopCoverage(true); });
  Table.add("time_with_issue", "The same in loops with this issue.",
            coverageWithIssue, "math-call");
  Table.add("kernel_seconds",
            "CPU time in the kernel, apart from that of MPI, OpenMP and I/O.",
            kernelSeconds);
  Table.add("time.kernel", "The same as a share of all time.",
            [](const Run &R) { return R.shareOfSeconds(kernelSeconds(R)); });
  Table
      .add("page_faults", "Those of the whole run.",
           [](const Run &R) { return R.Result.PageFaults; })
      .ByThread = [](const Subject &Of) {
    return overThreads(*Of.Run, [](auto &Thread) { return Thread.PageFaults; });
  };
  Table.add("hot_functions", "The functions with 0.2% of the time or more.",
            [](const Run &R) {
              return llvm::count_if(R.Functions, [](auto &Each) {
                return Each.Category == "user" && Each.Coverage >= 0.002;
              });
            });
  for (auto [Name, Summary, Field] :
       {std::tuple("hottest_call",
                   "The function of this category that your code calls for the "
                   "most time from one line.",
                   &LibraryCall::Callee),
        {"hottest_call_site", "That line.", &LibraryCall::Place}})
    Table.add(
        Name, Summary,
        [Field = Field](const Run &R, StringRef Category) {
          std::optional<LibraryCall> Found = findHottestCall(R, Category);
          return Found ? Text((*Found).*Field) : Text();
        },
        "math");
  addBuildMetrics(Table);
  Table.From = Source::Program;
  Table.add("expected_speedup",
            "What the directives of all findings and the best setting of the "
            "environment should give together. Only rules of the scope "
            "'program' know it.",
            &Run::ExpectedSpeedup);
  Table.From = Source::Static;
  Table.add(
      "language", "'c', 'c++' or 'fortran', of the hottest loop.",
      [](const Run &R) { return ofOwnCode(R, &StaticLoop::SourceLanguage); });
  Table.add("compiler",
            "'clang', 'gcc', 'flang' or 'gfortran', of the hottest loop.",
            [](const Run &R) { return ofOwnCode(R, &StaticLoop::Compiler); });
  Table.add("cpu", "The CPU that is modelled.", &Run::Cpu);
  Table.From = Source::Mpi;
  Table.add("time.mpi_setup", "The share of starting and ending MPI.",
            shareOfMpiSetup);
  Table.add(
      "calls_mpi", "The program has called this function of MPI.",
      [](const Run &R, StringRef Name) {
        return llvm::any_of(R.Parallel.CallSites, [&](const CallSite &Each) {
          return Name.equals_insensitive(Each.Name);
        });
      },
      "MPI_Irecv");
  Table.From = Source::Counters;
  Table.add(
      "run_event", "The whole run's count of an event that --event named.",
      [](const Run &R, StringRef Name) { return lookUp(R.Events, Name); },
      "cache-misses");
}

/// The argument that has one value most often; of equals, the smallest.
static const ArgumentValues *mostBiased(const MeasuredFunction &Code) {
  const ArgumentValues *Best = nullptr;
  for (size_t I = 0; Code.Trace && I < Code.Trace->Arguments.size(); ++I)
    if (const ArgumentValues &Each = Code.Trace->Arguments[I];
        !Each.Values.empty() &&
        (!Best || std::pair(Each.Values[0].Share, Best->Values[0].Value) >
                      std::pair(Best->Values[0].Share, Each.Values[0].Value)))
      Best = &Each;
  return Best;
}

static void addFunctionMetrics(std::vector<Metric> &All) {
  using Code = MeasuredFunction;
  MetricTable<Code> Table{All, Scope::Function,
                          [](const Subject &Of) -> const Code & {
                            return Of.Run->Functions[Of.Index];
                          }};
  Table
      .add("coverage", "Its share of the time, without what it calls.",
           &Code::Coverage)
      .ByThread = [](const Subject &Of) {
    return overThreads(*Of.Run, [&](const ThreadTime &Thread) {
      auto Own = Thread.Functions.find(Of.Index);
      return Own == Thread.Functions.end()
                 ? 0
                 : double(Own->second) / Thread.Samples;
    });
  };
  Table.add("coverage_with_callees", "The same, with what it calls.",
            &Code::CoverageWithCallees);
  Table.add("samples", "Without what it calls.", &Code::Samples);
  Table.From = Source::Static;
  Table.add("function", "The function's name.", &Code::Name);
  Table.add("symbol", "The same as the linker spells it.", &Code::Symbol);
  Table.add("file", "The path of the function's source.", &Code::File);
  Table.add(
      "flag", "The binary records a compiler flag that starts like this.",
      [](const Code &F, StringRef Start) {
        return llvm::any_of(F.Unit.Flags, [&](StringRef Flag) {
          return Flag.starts_with(Start);
        });
      },
      "-O3");
  Table.From = Source::Traced;
  Table.add("argument", "The integer argument that most often has one value.",
            [](const Code &F) {
              const ArgumentValues *Best = mostBiased(F);
              return Best ? Text(Best->Name) : Text();
            });
  Table.add("argument_value", "That value.", [](const Code &F) {
    const ArgumentValues *Best = mostBiased(F);
    return Best ? Number(Best->Values[0].Value) : Number();
  });
  Table.add("argument_share", "The share of the calls that have it.",
            [](const Code &F) {
              const ArgumentValues *Best = mostBiased(F);
              return Best ? Number(Best->Values[0].Share) : Number();
            });
  Table.add("function_calls", "How often the function was called.",
            [](const Code &F) {
              return F.Trace ? Number(F.Trace->Calls) : Number();
            });
  Table.From = Source::Counters;
  Table.add(
      "event", "The count of an event that --event named.",
      [](const Code &F, StringRef Name) { return lookUp(F.Events, Name); },
      "cache-misses");
}

ArrayRef<Metric> allMetrics() {
  static const std::vector<Metric> All = [] {
    std::vector<Metric> Made;
    for (auto *Add : {addProgramMetrics, addFunctionMetrics, addLoopMetrics,
                      addParallelMetrics})
      Add(Made);
    return Made;
  }();
  return All;
}

} // namespace loopsmith::rules

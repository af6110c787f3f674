// The metrics of all scopes but the loop's.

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

static void addProgramMetrics(std::vector<Metric> &All) {
  using Run = Experiment;
  MetricTable<Run> Table{
      All, Scope::Program,
      [](const Subject &Of) -> const Run & { return *Of.Run; }};
  Table.add("run_seconds", "The elapsed time.",
            [](const Run &R) { return R.Result.WallSeconds; });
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

static void addRegionMetrics(std::vector<Metric> &All) {
  using Region = OpenMpConstruct;
  MetricTable<Region> Table{All, Scope::Region,
                            [](const Subject &Of) -> const Region & {
                              return Of.Run->Parallel.OpenMp[Of.Index];
                            },
                            Source::OpenMp};
  Table.add("coverage", "Its share of all threads' time.", &Region::Share);
  Table.add("worksharing", "It is a loop, not a whole parallel region.",
            &Region::IsLoop);
  Table.add("threads", "The size of its team.", &Region::Threads);
  Table.add("instances", "How often it ran.", &Region::Instances);
  Table.add("seconds", "Its elapsed time.", &Region::Seconds);
  Table.add("imbalance", "The seconds that equal shares would save.",
            &Region::Imbalance);
  Table.add("overhead", "The runtime's seconds.", &Region::Overhead);
  Table.add("barrier_wait", "Seconds, summed over the team.",
            &Region::BarrierWait);
  Table.add("lock_wait", "Seconds, summed over the team.", &Region::LockWait);
}

static void addMpiMetrics(std::vector<Metric> &All) {
  MetricTable<WaitState> Waits{All, Scope::Wait,
                               [](const Subject &Of) -> const WaitState & {
                                 return Of.Run->Parallel.WaitStates[Of.Index];
                               },
                               Source::Mpi};
  Waits.add("coverage", "Its share of all ranks' time.", &WaitState::Share);
  Waits.add("pattern", "Such as 'late-sender'.", &WaitState::Rule);
  Waits.add("call", "The function that waits.", &WaitState::Call);
  Waits.add("seconds", "Summed over ranks.", &WaitState::Seconds);
  Waits.add("instances", "How often it was seen.", &WaitState::Instances);
  MetricTable<CallSite> Calls{All, Scope::Call,
                              [](const Subject &Of) -> const CallSite & {
                                return Of.Run->Parallel.CallSites[Of.Index];
                              },
                              Source::Mpi};
  Calls.add("coverage", "Its share of all threads' time.",
            [](const CallSite &Site, const Experiment &Run) {
              return Run.Parallel.shareOf(Site.Seconds);
            });
  Calls.add("call", "The function of MPI or OpenSHMEM.", &CallSite::Name);
  Calls.add("instances", "How often the line called it.", &CallSite::Calls);
  Calls.add("bytes", "Summed over the calls.", &CallSite::Bytes);
  Calls.add("seconds", "Summed over ranks.", &CallSite::Seconds);
  Calls.add("slowest_seconds", "In the rank that spent most there.",
            &CallSite::SlowestSeconds);
}

static void addFileMetrics(std::vector<Metric> &All) {
  MetricTable<FileTime> Table{All, Scope::File,
                              [](const Subject &Of) -> const FileTime & {
                                return Of.Run->Parallel.Files[Of.Index];
                              },
                              Source::Io};
  Table.add("coverage", "Its share of all threads' time.",
            [](const FileTime &File, const Experiment &Run) {
              return Run.Parallel.shareOf(File.Use.Seconds);
            });
  Table.add("path", "The file's path.", &FileTime::Path);
  Table.add("seconds", "The time in calls on it.",
            [](const FileTime &File) { return File.Use.Seconds; });
  Table.add("reads", "The calls that read it.",
            [](const FileTime &File) { return File.Use.Reads; });
  Table.add("writes", "The calls that write it.",
            [](const FileTime &File) { return File.Use.Writes; });
  Table.add("small_calls", "Those of up to 512 bytes.",
            [](const FileTime &File) { return File.Use.SmallCalls; });
}

ArrayRef<Metric> allMetrics() {
  static const std::vector<Metric> All = [] {
    std::vector<Metric> Made;
    for (auto *Add : {addProgramMetrics, addFunctionMetrics, addLoopMetrics,
                      addRegionMetrics, addMpiMetrics, addFileMetrics})
      Add(Made);
    return Made;
  }();
  return All;
}

} // namespace loopsmith::rules

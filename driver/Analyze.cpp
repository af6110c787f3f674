// loopsmith analyze: run a program, and say where its time goes and why.

#include "analysis/experiment/ExperimentStore.h"
#include "analysis/experiment/Roofline.h"
#include "analysis/profile/RunExperiment.h"
#include "assist/advice/RecordedCommands.h"
#include "assist/advice/Review.h"
#include "driver/ConfinementOption.h"
#include "driver/HostCeilings.h"
#include "driver/OutputOptions.h"
#include "driver/RuleOptions.h"
#include "postlink/sample/PerfEvents.h"
#include "report/experiment/ExperimentReport.h"
#include "support/Installation.h"
#include "support/Interrupt.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <climits>
#include <cmath>
#include <csignal>

namespace loopsmith {

/// The kernel throttles faster clocks, and slower ones say nothing.
constexpr double MinRate = 1, MaxRate = 20000;
constexpr unsigned MaxLoops = 4096;

/// As SampleOptions::Interfaces.
static Expected<uint32_t> parseInterfaces(StringRef List) {
  std::vector<std::string> Known(std::begin(InterfaceNames),
                                 std::end(InterfaceNames));
  Known.emplace_back("none");
  uint32_t Bits = 0;
  for (StringRef Name : llvm::split(List, ',')) {
    auto Found = llvm::find(Known, Name.trim());
    if (Found == Known.end())
      return failure("--wrap does not know '" + Name + "'; " +
                     suggestName(Name, Known));
    if (*Found != "none")
      Bits |= 1U << (Found - Known.begin());
  }
  return Bits;
}

namespace {

class Analyze final : public Command {
public:
  void declare(Options &Options) override {
    Options.text("-o,--output", Directory, "DIR",
                 "Folder for the experiment (default: loopsmith-run-N)");
    Options.flag("--force", Force, "Replace an experiment that is there");
    Options.choice("--depth", Level, {"sample", "trace", "variants", "auto"},
                   "'trace' adds a run that counts and times instances, and "
                   "'variants' one more that finds what bounds each loop; "
                   "'auto' adds them where a rule needs them");
    Options.flag("--roofline", WantsRoofline,
                 "Trace, and place the hot loops under this host's ceilings");
    Rules.declare(Options);
    Options.flag("--no-source", SkipsSources,
                 "Advise from the binary alone, which is quicker but gives no "
                 "directives");
    Options.text(
        "-p,--build-dir", BuildDirectory, "BUILD",
        "Read the sources with the flags in BUILD/compile_commands.json");
    Options.positive("--loops", LoopCount, "N",
                     "Trace so many of the hottest loops (default: 128)");
    Options.text("--buckets", Buckets, "LIST",
                 "Sort instances at these cycles per iteration (default: "
                 "powers of two)");
    Options.text("--launcher", Launcher, "CMD",
                 "Start the program through this, as in 'mpirun -n 4'");
    Options.text("--batch", Settings.BatchScript, "SCRIPT",
                 "Submit the run to Slurm in this job script, and wait");
    Options.text("--cpu", Settings.Cpu, "NAME",
                 "Model this CPU instead of the host");
    Options.positive("--rate", Rate, "HZ",
                     "Samples per second of CPU time (default: up to 1999)");
    Options.positive("--delay", Settings.Sampling.DelaySeconds, "SECONDS",
                     "Count nothing for so long after the start");
    Options.positive("--duration", Settings.Sampling.DurationSeconds, "SECONDS",
                     "Sample for so long, and then stop the program");
    Options.positive("--pid", Process, "PID",
                     "Sample this running process, and leave it running");
    Options.list("--event", Settings.Sampling.Events, "NAME",
                 "Also sample this event, as in 'cache-misses'");
    Options.text("--wrap", Wrapped, "LIST",
                 "The calls to measure: mpi,openmp,pgas,io (default) or none");
    Options.choice(
        "--openmp-runtime", Runtime, {"own", "llvm"},
        "'llvm' runs a GCC program on a runtime that can be measured");
    Options.positive("--trace-limit", TraceMegabytes, "MB",
                     "Disk space for each rank's trace (default: 100)");
    Confined.declare(Options, "the runs after the first");
    Options.trailing(Spec.Words, "PROGRAM ARGS...", /*Required=*/false);
  }

  Expected<ExitStatus> run() override {
    if (Error Misused = readOptions())
      return usageError(toString(std::move(Misused)));
    if (!Rules.load())
      return ExitFailure;
    Settings.Rules = &Rules.Base;
    std::vector<assist::CompileCommand> Build;
    if (!BuildDirectory.empty())
      if (Error Failed =
              assist::readCompileCommands(BuildDirectory).moveInto(Build))
        return Failed;
    if (Error Failed = checkMachine())
      return Failed;
    if (Directory.empty())
      Directory = chooseExperimentDirectory(Settings.Place);
    if (Error Failed = checkExperimentDirectory(
            Directory, Force, Settings.Place ? Settings.Place->Job : ""))
      return Failed;
    if (Error Failed = confineReruns())
      return Failed;
    Settings.Directory = Directory;
    std::vector<Inbox> Replaced = Inbox::allIn(Directory);
    bool HadProbeRecords = hasProbeRecords(Directory);
    Expected<Experiment> Run = Process ? attachExperiment(Process, Settings)
                                       : runExperiment(Spec, Settings);
    // Ctrl-C is the normal way to stop sampling a running process.
    if (Process && interruptSignal() == SIGINT)
      forgetInterrupt();
    if (!Run)
      return Run.takeError();
    if (WantsRoofline && !Run->isPartial())
      if (Error Failed =
              findHostCeilings(/*Afresh=*/false).moveInto(Run->Machine))
        Run->Warnings.push_back("there is no roofline: " +
                                toString(std::move(Failed)));
    adoptCachedCeilings(*Run);
    if (!Run->isPartial() && !SkipsSources)
      assist::reviewRun(*Run, Rules.Base,
                        Build.empty() ? assist::recordedCommands(*Run) : Build,
                        printProgress);

    // If the disk is full, the summary is all that is left of the run.
    Error Unsaved = saveWithReport(*Run, Directory);
    if (!Unsaved) {
      Run->Raw.discard();
      if (HadProbeRecords)
        removeProbeRecords(Directory);
      llvm::for_each(Replaced, std::mem_fn(&Inbox::remove));
    }
    llvm::outs() << '\n' << renderSummary(*Run, Directory, outputWidth());
    if (!Unsaved)
      llvm::outs() << "\nFull report: " << htmlReportPath(Directory) << '\n';
    llvm::outs().flush();
    if (Unsaved)
      return Unsaved;
    if (Run->isPartial())
      return failure(Run->describeFailure() +
                     "; what was sampled is kept in '" + Directory + "'");
    return ExitSuccess;
  }

private:
  /// An option that needs the program to be run again, or null.
  const char *findRerunOption() const {
    return WantsRoofline       ? "--roofline"
           : Level != "sample" ? "--depth"
                               : nullptr;
  }

  Error checkAttaching() const {
    if (Process != std::floor(Process) || Process > INT_MAX)
      return failure(
          "--pid must be the id of a process, which is a whole number");
    if (!Spec.Words.empty())
      return failure("--pid samples a process that is running already, so it "
                     "takes no program after '--'");
    const char *Unfit = !Launcher.empty()               ? "--launcher"
                        : !Settings.BatchScript.empty() ? "--batch"
                        : Runtime != "own"              ? "--openmp-runtime"
                        : !Wrapped.empty() && Wrapped != "none"
                            ? "--wrap"
                            : findRerunOption();
    if (Unfit)
      return failure(Twine(Unfit) + " cannot be used with --pid, since it "
                                    "needs Loopsmith to start the program");
    return Error::success();
  }

  Error checkDuration() const {
    if (const char *Unfit = findRerunOption())
      return failure(Twine(Unfit) +
                     " cannot be used with --duration, since it runs the whole "
                     "program again; use a shorter input");
    if (!Settings.BatchScript.empty() || Settings.Place)
      return failure(
          "--duration stops a job through its launcher, so Loopsmith must "
          "start that; use --launcher, inside the job script if there is one");
    return Error::success();
  }

  Error readOptions() {
    if (!Process && Spec.Words.empty())
      return failure("'-- PROGRAM ARGS...' is required, or --pid for a running "
                     "process (see 'loopsmith analyze --help')");
    if (Process)
      if (Error Failed = checkAttaching())
        return Failed;
    SampleOptions &Sampling = Settings.Sampling;
    Sampling.MayLowerRate = Rate == 0;
    Sampling.Rate = Rate ? Rate : DefaultSampleRate;
    if (Sampling.Rate < MinRate || Sampling.Rate > MaxRate)
      return failure("--rate must be from " + Twine(int(MinRate)) + " to " +
                     Twine(int(MaxRate)));
    if (Wrapped.empty())
      Wrapped = Process ? "none" : llvm::join(ArrayRef(InterfaceNames), ",");
    if (Error Failed = parseInterfaces(Wrapped).moveInto(Sampling.Interfaces))
      return Failed;
    constexpr double Unlimited = 1e9;
    Sampling.DelaySeconds = std::min(Sampling.DelaySeconds, Unlimited);
    Sampling.DurationSeconds = std::min(Sampling.DurationSeconds, Unlimited);
    Sampling.TraceBytes = std::min(TraceMegabytes, Unlimited) * 1e6;
    Sampling.InDepth = Spec.RelaysSignals = true;
    if (WantsRoofline && Level != "variants")
      Level = "trace";
    Settings.Level = Level == "sample"  ? Depth::Sample
                     : Level == "trace" ? Depth::Trace
                     : Level == "auto"  ? Depth::Auto
                                        : Depth::Variants;
    if (LoopCount != std::floor(LoopCount) || LoopCount > MaxLoops)
      return failure("--loops must be a whole number up to " + Twine(MaxLoops));
    Settings.TracedLoops = LoopCount;
    if (Error Failed = BucketEdges::parse(Buckets).moveInto(Settings.Buckets))
      return Failed;
    Settings.Launcher = splitWords(Launcher);
    Settings.Progress = printProgress;
    bool IsBatch = !Settings.BatchScript.empty();
    if (auto Place = findJobPlace(); Place && Place->RankCount > 1 &&
                                     !IsBatch && !Process &&
                                     Settings.Launcher.empty())
      Settings.Place = Place;
    if (Sampling.DurationSeconds > 0)
      if (Error Failed = checkDuration())
        return Failed;
    if (Settings.Level != Depth::Sample && (IsBatch || Settings.Place))
      return failure(
          "--depth " + Level +
          " runs the job again, so Loopsmith must "
          "start it; use --launcher on one node, or 'loopsmith instrument'");
    return Error::success();
  }

  /// The first run is the user's own, and writes as usual.
  Error confineReruns() {
    if (Settings.Level == Depth::Sample)
      return Error::success();
    if (Error Failed = confine::Sandbox::create(
                           {Confined.value(), Settings.Launcher, Spec.Words,
                            listFolder(canonicalPath("."))})
                           .moveInto(Box))
      return Failed;
    Settings.ConfineRerun = [&](ProcessSpec &Again,
                                std::vector<std::string> &Starter) {
      Starter = Box->launcher();
      return Box->confineAfresh(Again);
    };
    return Error::success();
  }

  Error checkMachine() {
    SampleOptions &Sampling = Settings.Sampling;
    // Other nodes may have events that this one lacks; they warn if not.
    if (Settings.Launcher.empty() && Settings.BatchScript.empty())
      for (const std::string &Name : Sampling.Events)
        if (Error Failed = checkEvent(Name))
          return Failed;
    if (Runtime == "llvm")
      return findLlvmOpenMpRuntime().moveInto(Sampling.OpenMpRuntime);
    return Error::success();
  }

  ProcessSpec Spec;
  ExperimentOptions Settings;
  RuleOptions Rules;
  ConfinementOption Confined;
  std::unique_ptr<confine::Sandbox> Box;
  std::string Directory, BuildDirectory, Level = "sample", Launcher, Buckets;
  std::string Wrapped, Runtime = "own";
  double Rate = 0, Process = 0, TraceMegabytes = 100,
         LoopCount = Settings.TracedLoops;
  bool Force = false, SkipsSources = false, WantsRoofline = false;
};

} // namespace

std::unique_ptr<Command> createAnalyze() { return std::make_unique<Analyze>(); }

} // namespace loopsmith

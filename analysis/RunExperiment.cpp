#include "analysis/RunExperiment.h"

#include "analysis/Attribution.h"
#include "analysis/Findings.h"
#include "analysis/Launch.h"
#include "analysis/Merge.h"
#include "analysis/StaticAnalyzer.h"
#include "analysis/WholeProgram.h"
#include "postlink/patch/TripTracer.h"
#include "postlink/sample/InputRecorder.h"
#include "support/Files.h"
#include "support/Interrupt.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/TargetParser/Triple.h"

#include <ctime>

namespace loopsmith {

/// The end of the traced run's output that is kept.
constexpr size_t TracedOutputBytes = size_t(1) << 20;

/// Any program for this machine serves to try the name of the CPU.
static Error checkCpu(const std::string &Cpu) {
  if (Cpu.empty())
    return Error::success();
  Expected<std::unique_ptr<Image>> Binary = Image::open("/proc/self/exe");
  if (!Binary)
    return Binary.takeError();
  return StaticAnalyzer::create(**Binary, {Cpu}).takeError();
}

/// The kernel starts some damaged programs, which then die of a signal that
/// tells the user nothing. Scripts are left to it.
static Error checkProgram(const ProcessSpec &Spec) {
  Expected<std::string> Path = findProgram(Spec.Words[0], Spec.Directory);
  if (!Path)
    return Path.takeError();
  llvm::file_magic Kind;
  bool IsElf = !llvm::identify_magic(*Path, Kind) &&
               (Kind == llvm::file_magic::elf ||
                Kind == llvm::file_magic::elf_executable ||
                Kind == llvm::file_magic::elf_shared_object);
  if (!IsElf)
    return Error::success();
  Expected<std::unique_ptr<Image>> Binary = Image::open(canonicalPath(*Path));
  if (!Binary)
    return Binary.takeError();
  bool IsX86 = (*Binary)->architecture() == Architecture::X86;
  if (IsX86 != llvm::Triple(LLVM_HOST_TRIPLE).isX86())
    return failure("cannot run '" + Spec.Words[0] + "': it is built for " +
                   (IsX86 ? "x86-64" : "AArch64") +
                   "; 'loopsmith loops' analyses it without a run");
  return Error::success();
}

static JobOrder describeJob(const ProcessSpec &Spec,
                            const ExperimentOptions &Options) {
  char Date[32] = {};
  std::time_t Now = std::time(nullptr);
  std::strftime(Date, sizeof Date, "%FT%TZ", std::gmtime(&Now));
  return {Options.Launcher,
          Spec.Words,
          canonicalPath(Spec.Directory.empty() ? "." : Spec.Directory),
          hostName(),
          Date,
          Options.Cpu,
          Options.Sampling};
}

static Experiment describeRun(const JobOrder &Order, Records Raw) {
  Experiment Run;
  Run.Launcher = Order.Launcher;
  Run.Command = Order.Command;
  Run.Directory = Order.Directory;
  Run.Host = Order.Host;
  Run.Date = Order.Date;
  Run.Depth = "sample";
  Run.SampleRate = Order.Sampling.Rate;
  Run.DelaySeconds = Order.Sampling.DelaySeconds;
  for (const auto &[Index, Name] : llvm::enumerate(InterfaceNames))
    if (Order.Sampling.Interfaces >> Index & 1)
      Run.Wrapped.emplace_back(Name);
  Run.Raw = std::move(Raw);
  return Run;
}

/// Innermost loops by falling time, each followed by the other loops that its
/// source loop became.
static std::vector<MeasuredLoop *> chooseLoopsToTrace(Experiment &Run) {
  std::vector<MeasuredLoop *> Chosen;
  std::map<unsigned, unsigned> GroupRanks;
  for (MeasuredLoop &Loop : Run.Loops) {
    if (!Loop.isInnermost())
      continue;
    if (Loop.isRuntimeCode()) {
      Loop.TripsUnknownBecause = "loops of runtime libraries are not traced";
      continue;
    }
    GroupRanks.emplace(Loop.Code.Group, GroupRanks.size());
    Chosen.push_back(&Loop);
  }
  llvm::stable_sort(Chosen, [&](MeasuredLoop *A, MeasuredLoop *B) {
    return GroupRanks[A->Code.Group] < GroupRanks[B->Code.Group];
  });
  return Chosen;
}

static Error runTraced(ProcessSpec Spec, InputRecorder &Input,
                       const std::string &Folder,
                       const ExperimentOptions &Options,
                       llvm::MutableArrayRef<TracedLoop> Loops,
                       Experiment &Run) {
  if (!Run.Result.succeeded())
    return failure("the first run " + Run.Result.describe());
  if (Run.isPartial() || interruptSignal())
    return failure(Twine("the first run was ") +
                   (Run.isPartial() ? "not seen whole" : "interrupted"));
  if (llvm::any_of(Run.Parallel.Nodes,
                   [&](const NodeTime &Node) { return Node.Host != Run.Host; }))
    return failure(
        "they are counted only on this node, and the job used others");
  if (Error Failed = Input.replay(Spec))
    return Failed;
  if (Options.Progress)
    Options.Progress("running the program again to count trips");
  Spec.Stdout = Spec.Stderr = Folder + "/output";
  Error Failed = traceLoops(Spec, Loops);
  if (auto Output = llvm::MemoryBuffer::getFile(Spec.Stdout))
    Run.TracedOutput = (*Output)->getBuffer().take_back(TracedOutputBytes);
  return Failed;
}

/// A compiler may turn one source loop into a nest, whose inner loop runs only
/// some stretches of it.
static bool isSplitFromParent(const Experiment &Run, const StaticLoop &Loop) {
  if (!Loop.Parent || Loop.EndLine <= Loop.Line)
    return false;
  const StaticLoop &Parent = Run.Loops[*Loop.Parent].Code;
  return Parent.File == Loop.File && Parent.Line == Loop.Line &&
         Parent.EndLine == Loop.EndLine &&
         Parent.InlineChain.front().Column == Loop.InlineChain.front().Column;
}

static void countTrips(const ProcessSpec &Spec, InputRecorder &Input,
                       const std::string &Folder,
                       const ExperimentOptions &Options,
                       ArrayRef<const SampledModule *> Modules,
                       Experiment &Run) {
  std::vector<MeasuredLoop *> Chosen = chooseLoopsToTrace(Run);
  if (Chosen.empty())
    return;
  std::vector<TracedLoop> Traced(Chosen.size());
  for (auto [Trace, Loop] : llvm::zip(Traced, Chosen)) {
    Trace.Header = Loop->Code.Header;
    for (const SampledModule *Module : Modules)
      if (Module->Binary && Module->Binary->path() == Loop->Code.Module)
        Trace.Binary = Module->Binary.get();
  }
  std::string Problem =
      toString(runTraced(Spec, Input, Folder, Options, Traced, Run));
  if (!Problem.empty())
    Run.Warnings.push_back("trip counts are unknown: " + Problem);
  for (auto [Trace, Loop] : llvm::zip(Traced, Chosen)) {
    Loop->Trips = Trace.Trips;
    if (!Trace.Trips)
      Loop->TripsUnknownBecause =
          Trace.UnknownBecause.empty() ? Problem : Trace.UnknownBecause;
    else if (std::optional<unsigned> Factor = Loop->Code.SourceIterations;
             Factor && !isSplitFromParent(Run, Loop->Code))
      Loop->SourceTrips = {Trace.Trips->Instances, Trace.Trips->Min * *Factor,
                           Trace.Trips->Max * *Factor,
                           Trace.Trips->Total * *Factor};
  }
}

/// Findings rest on the gains, and on the issues that only a run shows.
static void conclude(Experiment &Run) {
  keepSources(Run);
  addRunIssues(Run);
  estimateWholeProgram(Run);
  drawFindings(Run);
}

Expected<Experiment> runExperiment(const ProcessSpec &Spec,
                                   const ExperimentOptions &Options) {
  // A batch script may first change folder, or load the program's module.
  if (Options.BatchScript.empty())
    if (Error Failed = checkProgram(Spec))
      return Failed;
  if (Error Failed = checkCpu(Options.Cpu))
    return Failed;
  ProcessSpec First = Spec;
  std::optional<ScratchDirectory> Scratch;
  std::optional<InputRecorder> Input;
  if (Options.Level == Depth::Trace) {
    Expected<ScratchDirectory> Created = ScratchDirectory::create();
    if (!Created)
      return Created.takeError();
    Input.emplace(First,
                  Scratch.emplace(std::move(*Created)).path() + "/input");
  }
  JobOrder Order = describeJob(Spec, Options);
  Expected<Launched> Job = launch(First, Order, Options);
  if (!Job)
    return Job.takeError();

  Experiment Run = describeRun(Order, std::move(Job->Left));
  CodeMap Code;
  std::vector<const SampledModule *> Modules =
      mergeRecords(Job->Result, Order.Cpu, Code, Run);
  if (Input) {
    Run.Depth = "trace";
    ProcessSpec Again = Spec;
    Again.Words.insert(Again.Words.begin(), Options.Launcher.begin(),
                       Options.Launcher.end());
    countTrips(Again, *Input, Scratch->path(), Options, Modules, Run);
  }
  conclude(Run);
  return Run;
}

Expected<Experiment> mergeExperiment(const Inbox &Folder) {
  Expected<JobOrder> Order = Folder.order();
  if (!Order)
    return Order.takeError();
  Experiment Run = describeRun(*Order, Records(Folder));
  if (Run.Raw.empty())
    return failure("no rank has left a record in '" + Folder.path() +
                   "' yet; has the job started?");
  CodeMap Code;
  mergeRecords(std::nullopt, Order->Cpu, Code, Run);
  conclude(Run);
  return Run;
}

} // namespace loopsmith

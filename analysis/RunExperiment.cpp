#include "analysis/RunExperiment.h"

#include "analysis/Attribution.h"
#include "analysis/Findings.h"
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
#include <unistd.h>

namespace loopsmith {

/// The end of the traced run's output that is kept.
constexpr size_t TracedOutputBytes = size_t(1) << 20;

/// The kernel starts some damaged programs, which then die of a signal that
/// tells the user nothing. Scripts are left to it.
static Error checkProgram(const ProcessSpec &Spec, const std::string &Cpu) {
  Expected<std::string> Path = findProgram(Spec.Words[0], Spec.Directory);
  if (!Path)
    return Path.takeError();
  llvm::file_magic Kind;
  bool IsElf = !llvm::identify_magic(*Path, Kind) &&
               (Kind == llvm::file_magic::elf ||
                Kind == llvm::file_magic::elf_executable ||
                Kind == llvm::file_magic::elf_shared_object);
  if (!IsElf && Cpu.empty())
    return Error::success();
  // Any program for this machine serves to try the name of the CPU.
  Expected<std::unique_ptr<Image>> Binary =
      Image::open(IsElf ? canonicalPath(*Path) : "/proc/self/exe");
  if (!Binary)
    return Binary.takeError();
  bool IsX86 = (*Binary)->architecture() == Architecture::X86;
  if (IsX86 != llvm::Triple(LLVM_HOST_TRIPLE).isX86())
    return failure("cannot run '" + Spec.Words[0] + "': it is built for " +
                   (IsX86 ? "x86-64" : "AArch64") +
                   "; 'loopsmith loops' analyses it without a run");
  if (Cpu.empty())
    return Error::success();
  return StaticAnalyzer::create(**Binary, {Cpu}).takeError();
}

static Experiment describeRun(const ProcessSpec &Spec,
                              const ExperimentOptions &Options) {
  Experiment Run;
  Run.Launcher = Options.Launcher;
  Run.Command = Spec.Words;
  Run.Directory = canonicalPath(Spec.Directory.empty() ? "." : Spec.Directory);
  Run.Depth = Options.Level == Depth::Trace ? "trace" : "sample";
  Run.SampleRate = Options.SampleRate;
  char Text[256] = {};
  gethostname(Text, sizeof Text - 1);
  Run.Host = Text;
  std::time_t Now = std::time(nullptr);
  std::strftime(Text, sizeof Text, "%FT%TZ", std::gmtime(&Now));
  Run.Date = Text;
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
  if (Run.isPartial() || interruptSignal())
    return failure("the first run " + (Run.isPartial() ? Run.Result.describe()
                                                       : "was interrupted"));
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
                       ArrayRef<SampledModule> Modules, Experiment &Run) {
  std::vector<MeasuredLoop *> Chosen = chooseLoopsToTrace(Run);
  if (Chosen.empty())
    return;
  std::vector<TracedLoop> Traced(Chosen.size());
  for (auto [Trace, Loop] : llvm::zip(Traced, Chosen)) {
    Trace.Header = Loop->Code.Header;
    for (const SampledModule &Module : Modules)
      if (Module.Binary && Module.Binary->path() == Loop->Code.Module)
        Trace.Binary = Module.Binary.get();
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

Expected<Experiment> runExperiment(const ProcessSpec &Spec,
                                   const ExperimentOptions &Options) {
  if (Error Failed = checkProgram(Spec, Options.Cpu))
    return Failed;
  Experiment Run = describeRun(Spec, Options);
  ProcessSpec Launched = Spec;
  Launched.Words.insert(Launched.Words.begin(), Options.Launcher.begin(),
                        Options.Launcher.end());

  ProcessSpec First = Launched;
  std::optional<ScratchDirectory> Scratch;
  std::optional<InputRecorder> Input;
  if (Options.Level == Depth::Trace) {
    Expected<ScratchDirectory> Created = ScratchDirectory::create();
    if (!Created)
      return Created.takeError();
    Input.emplace(First,
                  Scratch.emplace(std::move(*Created)).path() + "/input");
  }
  if (Error Failed = sampleProgram(First, Options.SampleRate).moveInto(Run.Raw))
    return Failed;
  Run.Result = Run.Raw.Result;
  if (Run.Raw.LostRecords)
    Run.Warnings.push_back("the kernel dropped " +
                           std::to_string(Run.Raw.LostRecords) +
                           " samples; lower --rate");

  std::vector<SampledModule> Modules = openSampledModules(Run.Raw);
  attributeSamples(Modules, Options.Cpu, Run);
  keepSources(Run);
  if (Input)
    countTrips(Launched, *Input, Scratch->path(), Options, Modules, Run);
  // Findings rest on the gains, and on the issues that only a run shows.
  addRunIssues(Run);
  estimateWholeProgram(Run);
  drawFindings(Run);
  return Run;
}

} // namespace loopsmith

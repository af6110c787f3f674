#include "analysis/profile/RunExperiment.h"

#include "analysis/experiment/ExperimentStore.h"
#include "analysis/experiment/WholeProgram.h"
#include "analysis/model/StaticAnalyzer.h"
#include "analysis/profile/Launch.h"
#include "analysis/profile/Merge.h"
#include "analysis/profile/SourceExcerpts.h"
#include "analysis/rules/Findings.h"
#include "analysis/rules/Firing.h"
#include "analysis/rules/Remedies.h"
#include "analysis/trace/ProbedRuns.h"
#include "analysis/trace/StoredProbes.h"
#include "postlink/sample/RunningProcess.h"
#include "support/Clocks.h"
#include "support/Files.h"
#include "support/Interrupt.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/TargetParser/Triple.h"

namespace loopsmith {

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
  return {Options.Launcher,
          Spec.Words,
          canonicalPath(Spec.Directory.empty() ? "." : Spec.Directory),
          hostName(),
          currentDate(),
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

static void conclude(Experiment &Run, const rules::RuleBase &Rules) {
  estimateWholeProgram(Run);
  drawFindings(Run, Rules);
}

static void measureAsNeeded(Rerun Again, const rules::RuleBase &Rules,
                            Experiment &Run) {
  auto Needing = [&](rules::Source From) {
    conclude(Run, Rules);
    return rules::loopsFor(rules::findNeeds(Run, Rules, From));
  };
  // Variants are planned from a loop's trips.
  Again.Wanted = Needing(rules::Source::Traced);
  Again.Wanted->merge(Needing(rules::Source::Variant));
  if (Again.Wanted->empty())
    return;
  Run.Depth = "trace";
  traceHotLoops(Again, Run);
  Again.Wanted = Needing(rules::Source::Variant);
  if (Again.Wanted->empty())
    return;
  Run.Depth = "variants";
  varyHotLoops(Again, Run);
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
  if (Options.Level != Depth::Sample) {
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
    Rerun Again = {Spec, Options, *Input, Scratch->path(), Modules};
    if (Options.Level == Depth::Auto) {
      measureAsNeeded(Again, *Options.Rules, Run);
    } else {
      Run.Depth = Options.Level == Depth::Trace ? "trace" : "variants";
      traceHotLoops(Again, Run);
    }
    if (Options.Level == Depth::Variants)
      varyHotLoops(Again, Run);
  }
  keepSources(Run);
  conclude(Run, *Options.Rules);
  if (Options.Level != Depth::Auto)
    rules::warnOfUndecidedRules(Run, *Options.Rules);
  return Run;
}

Expected<Experiment> attachExperiment(int Process,
                                      const ExperimentOptions &Options) {
  if (Error Failed = checkCpu(Options.Cpu))
    return Failed;
  Expected<RunningProcess> Found = RunningProcess::find(Process);
  if (!Found)
    return Found.takeError();
  ProcessSpec Spec;
  Spec.Words = Found->command();
  Spec.Directory = Found->directory();
  JobOrder Order = describeJob(Spec, Options);
  deferInterrupts();
  Options.Progress(
      "sampling process " + Twine(Process) +
      "; Ctrl-C ends the sampling, and leaves the process running");
  Expected<SampledRun> Record = sampleProcess(*Found, Order.Sampling);
  if (!Record)
    return Record.takeError();
  Experiment Run = describeRun(Order, Records());
  Run.AttachedTo = Process;
  Run.Raw.add(std::move(*Record));
  CodeMap Code;
  mergeRecords(std::nullopt, Order.Cpu, Code, Run);
  keepSources(Run);
  conclude(Run, *Options.Rules);
  rules::warnOfUndecidedRules(Run, *Options.Rules);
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
  keepSources(Run);
  conclude(Run, rules::RuleBase::builtIn());
  return Run;
}

Expected<Experiment> loadExperiment(StringRef Directory) {
  Expected<Experiment> Run = loadSavedRun(Directory);
  if (Error Failed = Run ? addProbeRecords(Directory, *Run) : Run.takeError())
    return Failed;
  if (Run->Command.empty())
    return failure("'" + Directory + "' holds no experiment");
  if (hasProbeRecords(Directory))
    drawFindings(*Run);
  return Run;
}

} // namespace loopsmith

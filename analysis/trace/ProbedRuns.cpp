#include "analysis/trace/ProbedRuns.h"

#include "analysis/trace/VariantTimes.h"
#include "postlink/patch/ProbedRun.h"
#include "support/Interrupt.h"

#include "llvm/Support/MemoryBuffer.h"

#include <deque>
#include <set>

namespace loopsmith {

/// The end of a run's output that is kept.
constexpr size_t OutputBytes = size_t(1) << 20;
/// The share of the time that makes a loop worth its variants.
constexpr double VariedCoverage = 0.002;

namespace {

/// The probes of one run, each with the index of its loop or function.
class ProbeList {
public:
  explicit ProbeList(const Rerun &How) : How(How) {}

  const Image *binaryOf(StringRef Module) const {
    for (const SampledModule *Each : How.Modules)
      if (Each->Binary && Each->Binary->path() == Module)
        return Each->Binary.get();
    return nullptr;
  }
  void add(StringRef Module, Probe New, unsigned Owner) {
    Probes.emplace_back(std::move(New), Owner);
    ByBinary[binaryOf(Module)].push_back(&Probes.back().first);
  }
  /// If the run fails, every probe is refused.
  ProbeRecords run(StringRef Purpose, StringRef Figures,
                   std::optional<std::string> &Output, Experiment &Run);

  std::deque<std::pair<Probe, unsigned>> Probes;

private:
  Expected<ProbeRecords> tryRun(StringRef Purpose, const Experiment &Run);

  const Rerun &How;
  ProbesByBinary ByBinary;
};

} // namespace

Expected<ProbeRecords> ProbeList::tryRun(StringRef Purpose,
                                         const Experiment &Run) {
  if (!Run.Result.succeeded())
    return failure("the first run " + Run.Result.describe());
  if (Run.isPartial())
    return failure("the first run was not seen whole");
  if (interruptSignal())
    return failure("an earlier run was interrupted");
  if (llvm::any_of(Run.Parallel.Nodes,
                   [&](const NodeTime &Node) { return Node.Host != Run.Host; }))
    return failure("they are counted only on this node, and the job used "
                   "others; 'loopsmith instrument' works on any number");
  ProcessSpec Spec = How.Spec;
  if (Error Failed = How.Input.replay(Spec))
    return Failed;
  if (How.Options.Progress)
    How.Options.Progress("running the program again to " + Purpose);
  std::vector<std::string> Launcher = Run.Launcher;
  if (Error Failed = How.Options.ConfineRerun(Spec, Launcher))
    return Failed;
  Spec.Words.insert(Spec.Words.begin(), Launcher.begin(), Launcher.end());
  Spec.Stdout = Spec.Stderr = How.Folder + "/" + Purpose.str();
  return runWithProbes(Spec, Launcher.size(), ByBinary);
}

ProbeRecords ProbeList::run(StringRef Purpose, StringRef Figures,
                            std::optional<std::string> &Output,
                            Experiment &Run) {
  if (Probes.empty())
    return {};
  Expected<ProbeRecords> Records = tryRun(Purpose, Run);
  if (auto Text = llvm::MemoryBuffer::getFile(How.Folder + "/" + Purpose))
    Output = (*Text)->getBuffer().take_back(OutputBytes);
  if (Records)
    return std::move(*Records);
  std::string Problem = toString(Records.takeError());
  Run.Warnings.push_back(Figures.str() + " are unknown: " + Problem);
  for (auto &[Each, Owner] : Probes)
    if (Each.Refusal.empty())
      Each.Refusal = Problem;
  return {};
}

/// The hottest, and with each the other loops that its source loop became.
static std::vector<unsigned> chooseLoops(const Rerun &How, Experiment &Run) {
  unsigned Limit = How.Options.TracedLoops;
  std::vector<unsigned> Chosen;
  std::set<unsigned> Groups, WantedGroups;
  for (unsigned Id : How.Wanted.value_or(std::set<unsigned>()))
    WantedGroups.insert(Run.Loops[Id].Code.Group);
  for (MeasuredLoop &Loop : Run.Loops) {
    if (Loop.isRuntimeCode()) {
      Loop.TripsUnknownBecause = "loops of runtime libraries are not traced";
    } else if (How.Wanted && !WantedGroups.count(Loop.Code.Group)) {
      Loop.TripsUnknownBecause = "no rule needs them";
    } else if (Groups.size() < Limit || Groups.count(Loop.Code.Group)) {
      Groups.insert(Loop.Code.Group);
      Chosen.push_back(Loop.Code.Id);
    } else {
      Loop.TripsUnknownBecause = "it is not among the " +
                                 std::to_string(Limit) +
                                 " hottest loops; see --loops";
    }
  }
  return Chosen;
}

void traceHotLoops(const Rerun &How, Experiment &Run) {
  ProbeList List(How);
  std::set<std::pair<std::string, uint64_t>> Functions;
  for (unsigned Id : chooseLoops(How, Run)) {
    const StaticLoop &Code = Run.Loops[Id].Code;
    List.add(Code.Module, makeLoopProbe(Code), Id);
    Functions.emplace(Code.Module, Code.FunctionAddress);
  }
  for (const auto &[Index, Each] : llvm::enumerate(Run.Functions))
    if (Functions.erase({Each.Module, Each.Address}))
      if (auto New = makeCallProbe(*List.binaryOf(Each.Module), Each.Address))
        List.add(Each.Module, std::move(*New), Index);

  ProbeRecords Records =
      List.run("count trips", "trip counts", Run.TracedOutput, Run);
  Run.TracedSeconds = Records.WallSeconds;
  for (const auto &[Each, Owner] : List.Probes)
    if (Each.Arguments.empty())
      traceLoop({Records, How.Options.Buckets,
                 List.binaryOf(Run.Loops[Owner].Code.Module)},
                Each, Owner, Run);
    else
      Run.Functions[Owner].Trace = traceCalls(Records, Each);
}

void varyHotLoops(const Rerun &How, Experiment &Run) {
  ProbeList List(How);
  for (MeasuredLoop &Loop : Run.Loops) {
    if (!Loop.isInnermost() ||
        (How.Wanted && !How.Wanted->count(Loop.Code.Id)) ||
        std::max(Loop.Coverage, Loop.CoverageWithCallees.value_or(0)) <
            VariedCoverage)
      continue;
    if (!Loop.Trips)
      Loop.Variants.UnknownBecause = Loop.TripsUnknownBecause;
    else if (!Loop.Trips->Total)
      Loop.Variants.UnknownBecause = "no instance ended in the traced run";
    else
      List.add(Loop.Code.Module, makeVariantProbe(Run, Loop), Loop.Code.Id);
  }
  ProbeRecords Records =
      List.run("time variants", "variants", Run.VariantsOutput, Run);
  Run.VariantsSeconds = Records.WallSeconds;
  for (const auto &[Each, Id] : List.Probes)
    measureVariants({Records, How.Options.Buckets, nullptr}, Each, Run,
                    Run.Loops[Id]);
}

} // namespace loopsmith

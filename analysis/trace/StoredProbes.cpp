#include "analysis/trace/StoredProbes.h"

#include "analysis/experiment/ExperimentJson.h"
#include "analysis/experiment/ExperimentStore.h"
#include "analysis/trace/ProbeDescription.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace loopsmith {

namespace {

/// Finds a description's loops and functions in an experiment, or adds them.
class Joiner {
public:
  Joiner(const Experiment &Subjects, Experiment &Run)
      : Subjects(Subjects), Run(Run) {
    const MeasuredModule *Known = findSameModule(Run, Subjects.Modules.front());
    Module =
        (Known ? *Known : Run.Modules.emplace_back(Subjects.Modules.front()))
            .Path;
    for (const MeasuredLoop &Loop : Run.Loops)
      if (Known && Loop.Code.Module == Module)
        Ids[{Loop.Code.Header, Loop.Code.Depth}] = Loop.Code.Id;
    for (const auto &[Index, Each] : enumerate(Run.Functions))
      if (Known && Each.Module == Module)
        Functions[Each.Address] = Index;
  }

  std::optional<unsigned> find(const StaticLoop &Code) const {
    auto Found = Ids.find({Code.Header, Code.Depth});
    return Found == Ids.end() ? std::nullopt : std::optional(Found->second);
  }

  unsigned loop(unsigned Own) {
    MeasuredLoop New = Subjects.Loops[Own];
    if (std::optional<unsigned> Known = find(New.Code))
      return *Known;
    unsigned Id = Ids[{New.Code.Header, New.Code.Depth}] = Run.Loops.size();
    Run.Loops.emplace_back();
    New.Code.Id = Id;
    New.Code.Module = Module;
    New.Code.Group = loop(New.Code.Group);
    if (New.Code.Parent)
      New.Code.Parent = loop(*New.Code.Parent);
    Run.Loops[Id] = std::move(New);
    return Id;
  }

  MeasuredFunction &function(unsigned Own) {
    const MeasuredFunction &Wanted = Subjects.Functions[Own];
    auto [Entry, IsNew] =
        Functions.try_emplace(Wanted.Address, Run.Functions.size());
    if (IsNew)
      Run.Functions.emplace_back(Wanted).Module = Module;
    return Run.Functions[Entry->second];
  }

private:
  const Experiment &Subjects;
  Experiment &Run;
  std::string Module;
  std::map<std::pair<uint64_t, unsigned>, unsigned> Ids;
  std::map<uint64_t, unsigned> Functions;
};

} // namespace

static Error join(const ProbeDescription &Plan, const ProbeRecords &Records,
                  Experiment &Run) {
  Expected<Experiment> Subjects = decodeExperiment(Plan.Subjects);
  if (!Subjects)
    return Subjects.takeError();
  if (Subjects->Modules.size() != 1 || any_of(Plan.Probes, [&](auto &Each) {
        return Each.Owner >= (Each.Arguments.empty()
                                  ? Subjects->Loops.size()
                                  : Subjects->Functions.size());
      }))
    return failure("is damaged (bad probe)");
  if (Run.Command.empty()) {
    Run.Command = Subjects->Command;
    Run.Cpu = Subjects->Cpu;
    Run.SampleRate = Subjects->SampleRate;
    Run.Host = Records.Threads.empty() ? "" : Records.Threads.front().Host;
  }
  const MeasuredModule &Module = Subjects->Modules.front();
  std::unique_ptr<Image> Binary =
      expectedToOptional(Image::open(Module.Path)).value_or(nullptr);
  if (Binary && Binary->buildId() != Module.BuildId)
    Binary.reset();

  Joiner Into(*Subjects, Run);
  for (const DescribedProbe &Each : Plan.Probes) {
    if (!Each.Arguments.empty()) {
      if (std::optional<FunctionTrace> Calls = traceCalls(Records, Each))
        Into.function(Each.Owner).Trace = std::move(Calls);
    } else if (!historiesOf(Records, Each).empty()) {
      unsigned Id = Into.loop(Each.Owner);
      traceLoop({Records, Plan.Buckets, Binary.get()}, Each, Id, Run);
      if (Run.Loops[Id].Trace)
        Run.Loops[Id].Trace->IsInstrumented = true;
    } else if (auto Id = Into.find(Subjects->Loops[Each.Owner].Code);
               Id && !Run.Loops[*Id].Trips) {
      traceLoop({Records, Plan.Buckets, nullptr}, Each, *Id, Run);
    }
  }
  return Error::success();
}

Error addProbeRecords(StringRef Directory, Experiment &Run) {
  std::vector<std::string> Paths = listProbeRecords(Directory);
  // Where two files have probes in one loop, the later one counts.
  stable_sort(Paths, [](auto &A, auto &B) {
    return modificationTime(A) < modificationTime(B);
  });
  for (const std::string &Path : Paths) {
    uint64_t Id = 0;
    if (sys::path::stem(Path).getAsInteger(16, Id))
      continue;
    Expected<ProbeRecords> Records =
        readProbeRecords(sys::path::parent_path(Path), Id);
    Expected<std::string> Bytes =
        Records ? readRegularFile(Path) : Records.takeError();
    if (!Bytes)
      return Bytes.takeError();
    Expected<ProbeDescription> Plan = decodeDescription(*Bytes);
    if (Error Failed = Plan ? join(*Plan, *Records, Run) : Plan.takeError())
      return failure("'" + Path + "' " + toString(std::move(Failed)));
    if (Run.Depth != "variants")
      Run.Depth = "trace";
  }
  return Error::success();
}

} // namespace loopsmith

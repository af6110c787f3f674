// A count stands only if no process failed to apply the patch, and no sample
// fell in the original loop, which would show a process or a path that the
// patch missed.

#include "postlink/patch/ProbedRun.h"

#include "postlink/patch/InstrumentedFile.h"
#include "postlink/sample/Sampler.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Path.h"

#include <cstring>
#include <sys/stat.h>

namespace loopsmith {
namespace {

struct PatchedBinary {
  const Image *Binary;
  ArrayRef<Probe *> Probes;
  ModulePatch Patch;
  /// A copy of the file has the patch, so the plan need not.
  bool IsCopied = false;

  void refuse(StringRef Reason) const {
    for (Probe *Each : Probes)
      if (Each->Refusal.empty())
        Each->Refusal = Reason;
  }
};

} // namespace

/// Enough to see a loop that runs without its probes, and cheap.
constexpr double CheckRate = 499;
constexpr char PlanFile[] = "/plan";

template <typename T>
static plan::Span append(std::string &File, const std::vector<T> &Items) {
  File.resize(llvm::alignTo(File.size(), alignof(T)));
  plan::Span Span = {uint32_t(File.size()), uint32_t(Items.size())};
  File.append(reinterpret_cast<const char *>(Items.data()),
              Items.size() * sizeof(T));
  return Span;
}

/// The patches come last.
static std::string encodePlan(ArrayRef<PatchedBinary> Binaries,
                              uint32_t ProbeCount) {
  std::string File(sizeof(plan::Header), '\0');
  std::vector<plan::Patch> Patches;
  for (const PatchedBinary &Each : Binaries) {
    struct stat Module = {};
    if (!Each.IsCopied)
      stat(Each.Binary->path().c_str(), &Module);
    std::vector<uint8_t> Code = Each.Patch.Code;
    FrameIndex Index;
    Index.add(Each.Patch.Frames, 0);
    uint32_t IndexOffset = Index.append(Code, 0).value();
    Patches.push_back({plan::FileIdentity::of(Module), append(File, Code),
                       append(File, Each.Patch.Fixups),
                       append(File, Each.Patch.Jumps), IndexOffset,
                       Each.IsCopied, plan::Failure::None});
  }
  plan::Header Header = {plan::Version, ProbeCount, append(File, Patches)};
  std::memcpy(File.data(), &Header, sizeof Header);
  return File;
}

/// Nothing can be preloaded into a static program, so a copy of it runs.
static Error replaceProgram(PatchedBinary &Program, uint32_t ProbeCount,
                            const std::string &Folder, std::string &Word) {
  if (llvm::any_of(Program.Probes, [](Probe *Each) { return Each->Order; }))
    return failure("the program is linked statically");
  std::string Path = Folder + "/bin/" + llvm::sys::path::filename(Word).str();
  if (Error Failed = writeInstrumentedFile(*Program.Binary, Program.Patch,
                                           {0, ProbeCount, ""}, Path))
    return Failed;
  Word = Path;
  Program.IsCopied = true;
  return Error::success();
}

static Error prepareRun(llvm::MutableArrayRef<PatchedBinary> Binaries,
                        uint32_t ProbeCount, const std::string &Folder,
                        ProcessSpec &Spec, std::string &Word) {
  Expected<std::string> Runtime = findBundledLibrary("libloopsmith-runtime.so");
  if (!Runtime)
    return Runtime.takeError();
  addPreload(Spec, *Runtime, Folder);
  std::string Program = canonicalPath(
      llvm::expectedToOptional(findProgram(Word, Spec.Directory)).value_or(""));
  for (PatchedBinary &Each : Binaries) {
    if (Each.Binary->path() != Program || !isStaticProgram(*Each.Binary))
      continue;
    Spec.Environment[record::OutputVariable] = Folder;
    if (Error Failed = replaceProgram(Each, ProbeCount, Folder, Word))
      Each.refuse(toString(std::move(Failed)));
  }
  Spec.Environment[plan::FolderVariable] = Folder + record::Folder;
  return writeFile(Spec.Environment[plan::PlanVariable] =
                       Folder + record::Folder + PlanFile,
                   encodePlan(Binaries, ProbeCount));
}

static const char *findFailure(const plan::Patch &Patch) {
  switch (Patch.Failed) {
  case plan::Failure::NoRoom:
    return "there is no free memory within reach of the loop";
  case plan::Failure::NotWritable:
    return "the system does not let a process change its own code";
  case plan::Failure::TextRelocations:
    return "its file has text relocations; compile it with -fPIC";
  case plan::Failure::None:
    break;
  }
  return Patch.Applied
             ? nullptr
             : "the probes were not loaded: the program was started without "
               "LD_PRELOAD, or is static and started by another; see "
               "'loopsmith instrument'";
}

static Error checkApplied(ArrayRef<PatchedBinary> Binaries,
                          const std::string &PlanPath) {
  std::string Plan = llvm::expectedToOptional(readFile(PlanPath)).value_or("");
  size_t Size = Binaries.size() * sizeof(plan::Patch);
  if (Plan.size() < Size)
    return failure("the run removed or changed '" + PlanPath + "'");
  std::vector<plan::Patch> Patches(Binaries.size());
  std::memcpy(Patches.data(), &Plan[Plan.size() - Size], Size);
  for (const auto &[Each, Patch] : llvm::zip(Binaries, Patches))
    if (const char *Reason = findFailure(Patch))
      Each.refuse(Reason);
  return Error::success();
}

static void checkSamples(const PatchedBinary &Patched, const SampledRun &Run) {
  for (const auto &[Place, Count] : Run.merged()) {
    if (Run.Files[Place.first].Path != Patched.Binary->path())
      continue;
    uint64_t Address =
        Patched.Binary->addressOfOffset(Place.second).value_or(0);
    if (llvm::any_of(Patched.Patch.Jumps,
                     [&](auto &Jump) { return Jump.Address == Address; }))
      continue;
    for (Probe *Each : Patched.Probes)
      if (Each->Refusal.empty() &&
          llvm::any_of(Each->Replaced,
                       [&](auto Range) { return Range.contains(Address); }))
        Each->Refusal = "the loop also ran without its probes, as in a process "
                        "that was started without LD_PRELOAD";
  }
}

Expected<ProbeRecords> runWithProbes(ProcessSpec Spec, size_t LauncherWords,
                                     const ProbesByBinary &Probes) {
  std::vector<PatchedBinary> Binaries;
  uint32_t ProbeCount = 0;
  for (const auto &[Binary, Own] : Probes) {
    for (Probe *Each : Own)
      Each->Index = ProbeCount++;
    if (ModulePatch Patch = patchModule(*Binary, Own); !Patch.Jumps.empty())
      Binaries.push_back({Binary, Own, std::move(Patch)});
  }
  if (Binaries.empty())
    return ProbeRecords();
  if (ProbeCount > plan::MaxProbes)
    return failure("there are more than " + Twine(plan::MaxProbes) + " probes");
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  if (Error Failed = prepareRun(Binaries, ProbeCount, Scratch->path(), Spec,
                                Spec.Words[LauncherWords]))
    return Failed;
  SampleOptions Sampling;
  Sampling.Rate = CheckRate;
  Expected<SampledRun> Run = sampleProgram(Spec, Sampling);
  if (!Run)
    return Run.takeError();
  if (!Run->Result.succeeded())
    return failure("the run with probes " + Run->Result.describe());
  if (Error Failed =
          checkApplied(Binaries, Spec.Environment[plan::PlanVariable]))
    return Failed;
  for (const PatchedBinary &Each : Binaries)
    checkSamples(Each, *Run);
  auto Records = readProbeRecords(Scratch->path() + record::Folder, 0);
  if (Records)
    Records->WallSeconds = Run->Result.WallSeconds;
  return Records;
}

} // namespace loopsmith

// A count is reported only if the run confirms it: every entry met its exit,
// no process failed to apply the patch, and no sample fell in the original
// loop, which would show a process or a path that the patch missed.

#include "postlink/patch/TripTracer.h"

#include "postlink/patch/LoopPatcher.h"
#include "postlink/sample/Sampler.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cstring>
#include <sys/stat.h>
#include <unistd.h>

namespace loopsmith {
namespace {

struct PlannedLoop {
  TracedLoop *Loop;
  LoopPatch Patch;
};

} // namespace

static std::vector<PlannedLoop>
planPatches(llvm::MutableArrayRef<TracedLoop> Loops) {
  std::map<const Image *, LoopPatcher> Patchers;
  std::vector<PlannedLoop> Plan;
  for (TracedLoop &Loop : Loops) {
    if (Plan.size() == plan::MaxLoops) {
      Loop.UnknownBecause = "only the " + std::to_string(plan::MaxLoops) +
                            " hottest loops are traced";
      continue;
    }
    const LoopPatcher &Patcher =
        Patchers.try_emplace(Loop.Binary, *Loop.Binary).first->second;
    Expected<LoopPatch> Patch = Patcher.patch(
        *Loop.Binary->functionAt(Loop.Header), Loop.Header, Plan.size());
    if (Patch)
      Plan.push_back({&Loop, std::move(*Patch)});
    else
      Loop.UnknownBecause = toString(Patch.takeError());
  }
  return Plan;
}

template <typename T>
static plan::Span append(std::string &File, const std::vector<T> &Items) {
  File.resize(llvm::alignTo(File.size(), alignof(T)));
  plan::Span Span = {uint32_t(File.size()), uint32_t(Items.size())};
  File.append(reinterpret_cast<const char *>(Items.data()),
              Items.size() * sizeof(T));
  return Span;
}

static std::string encodePlan(ArrayRef<PlannedLoop> Plan) {
  plan::Header Header = {plan::Version, uint32_t(Plan.size()), {}};
  std::string File(sizeof Header, '\0');
  for (auto [Entry, Planned] : llvm::zip(Header.Loops, Plan)) {
    struct stat Module = {};
    stat(Planned.Loop->Binary->path().c_str(), &Module);
    Entry = {plan::FileIdentity::of(Module), append(File, Planned.Patch.Code),
             append(File, Planned.Patch.Fixups),
             append(File, Planned.Patch.Jumps)};
  }
  std::memcpy(File.data(), &Header, sizeof Header);
  return File;
}

static Error prepareRun(ArrayRef<PlannedLoop> Plan, const std::string &Folder,
                        ProcessSpec &Spec) {
  Expected<std::string> Runtime = findBundledLibrary("libloopsmith-runtime.so");
  if (!Runtime)
    return Runtime.takeError();
  addPreload(Spec, *Runtime, Folder);

  const std::string &Counts = Spec.Environment[plan::CountsVariable] =
      Folder + "/counts";
  if (Error Failed = writeFile(Counts, ""))
    return Failed;
  if (truncate(Counts.c_str(), plan::countsSize(Plan.size())) != 0)
    return llvm::createFileError(Counts, llvm::errnoAsErrorCode());
  return writeFile(Spec.Environment[plan::PlanVariable] = Folder + "/plan",
                   encodePlan(Plan));
}

static bool originalRan(const PlannedLoop &Planned, const SampledRun &Run,
                        const SampleCounts &Samples) {
  const Image &Binary = *Planned.Loop->Binary;
  return llvm::any_of(Samples, [&](const auto &Sample) {
    auto [File, Offset] = Sample.first;
    if (Run.Files[File].Path != Binary.path())
      return false;
    uint64_t Address = Binary.addressOfOffset(Offset).value_or(0);
    return llvm::any_of(Planned.Patch.Replaced,
                        [&](auto Range) { return Range.contains(Address); }) &&
           llvm::none_of(Planned.Patch.Jumps,
                         [&](auto &Jump) { return Jump.Address == Address; });
  });
}

static Error checkApplied(const plan::CountsHeader &Header, unsigned Index) {
  switch (Header.Loops[Index].Failed) {
  case plan::Failure::NoRoom:
    return failure("there is no free memory within reach of the loop");
  case plan::Failure::NotWritable:
    return failure("the system does not let a process change its own code");
  case plan::Failure::TextRelocations:
    return failure("its file has text relocations; compile it with -fPIC");
  case plan::Failure::None:
    break;
  }
  if (!Header.Loops[Index].Applied)
    return failure("the probes were not loaded: the program is linked "
                   "statically, or was started without LD_PRELOAD");
  return Error::success();
}

static Expected<TripCounts> sumThreads(const char *File, unsigned Index,
                                       size_t LoopCount) {
  const auto &Header = *reinterpret_cast<const plan::CountsHeader *>(File);
  if (Error Failed = checkApplied(Header, Index))
    return Failed;
  if (Header.Threads > plan::MaxThreads)
    return failure("more than " + Twine(plan::MaxThreads) +
                   " threads ran the traced loops");
  TripCounts Sum;
  bool Unfinished = false;
  for (uint64_t Thread = 0; Thread < Header.Threads; ++Thread) {
    plan::LoopCounts Own;
    std::memcpy(&Own,
                File + plan::CountsOffset +
                    (Thread * LoopCount + Index) * sizeof Own,
                sizeof Own);
    if (Own.Unpaired)
      return failure("the loop was entered again before it had ended, through "
                     "recursion, an exception or longjmp");
    Unfinished |= Own.Entries != Own.Exits;
    if (!Own.Exits)
      continue;
    Sum.Min = Sum.Instances ? std::min(Sum.Min, Own.Min) : Own.Min;
    Sum.Max = std::max(Sum.Max, Own.Max);
    Sum.Instances += Own.Exits;
    Sum.Total += Own.Total;
  }
  if (Unfinished)
    return failure("a thread ended, forked or threw an exception inside the "
                   "loop");
  return Sum;
}

Error traceLoops(ProcessSpec Spec, llvm::MutableArrayRef<TracedLoop> Loops) {
  std::vector<PlannedLoop> Plan = planPatches(Loops);
  if (Plan.empty())
    return Error::success();
  Expected<ScratchDirectory> Scratch = ScratchDirectory::create();
  if (!Scratch)
    return Scratch.takeError();
  if (Error Failed = prepareRun(Plan, Scratch->path(), Spec))
    return Failed;
  Expected<SampledRun> Run = sampleProgram(Spec);
  if (!Run)
    return Run.takeError();
  if (!Run->Result.succeeded())
    return failure("the traced run " + Run->Result.describe());

  const std::string &Path = Spec.Environment[plan::CountsVariable];
  auto Counts = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!Counts || (*Counts)->getBufferSize() != plan::countsSize(Plan.size()))
    return failure("the traced run removed or changed '" + Path + "'");
  SampleCounts Samples = Run->merged();
  for (const auto &[Index, Planned] : llvm::enumerate(Plan)) {
    Expected<TripCounts> Trips =
        sumThreads((*Counts)->getBufferStart(), Index, Plan.size());
    if (!Trips)
      Planned.Loop->UnknownBecause = toString(Trips.takeError());
    else if (originalRan(Planned, *Run, Samples))
      Planned.Loop->UnknownBecause =
          "the loop also ran without its probes, as in a process that was "
          "started without LD_PRELOAD";
    else
      Planned.Loop->Trips = *Trips;
  }
  return Error::success();
}

} // namespace loopsmith

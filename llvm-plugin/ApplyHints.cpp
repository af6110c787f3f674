#include "llvm-plugin/ApplyHints.h"

#include "llvm-plugin/Recorder.h"
#include "llvm-plugin/TripHints.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace loopsmith {

namespace {

/// A loop that never runs longer is not worth unrolling with a remainder.
constexpr uint64_t FewTrips = 8;

class HintFinder {
public:
  /// Whether a loop in this file may have a hint.
  bool concerns(const DIFile *File) {
    return File && (!Flagged.empty() || !sourceOf(*File).Lines.empty());
  }

  std::optional<ExpectedTrips> find(const DILocation &Start) {
    ArrayRef<StringRef> Lines = sourceOf(*Start.getFile()).Lines;
    if (Start.getLine() && Start.getLine() <= Lines.size())
      if (auto Trips = readTripDirective(Lines.take_front(Start.getLine() - 1)))
        return Trips;
    auto Found = Flagged.find(loopKey(Start.getFilename(), Start.getLine()));
    return Found == Flagged.end() ? std::nullopt : std::optional(Found->second);
  }

private:
  struct Source {
    std::unique_ptr<MemoryBuffer> Bytes;
    /// Empty if the file has no directive.
    SmallVector<StringRef, 0> Lines;
  };

  const Source &sourceOf(const DIFile &File) {
    auto [Entry, IsNew] = Sources.try_emplace(&File);
    Source &Found = Entry->second;
    if (!IsNew || File.getFilename().starts_with("/usr/"))
      return Found;
    std::string Path = joinPath(File.getDirectory(), File.getFilename());
    if (!sys::fs::is_regular_file(Path))
      return Found;
    if (auto Read = MemoryBuffer::getFile(Path);
        Read && (*Read)->getBuffer().contains_insensitive("loop_count")) {
      Found.Bytes = std::move(*Read);
      Found.Bytes->getBuffer().split(Found.Lines, '\n');
    }
    return Found;
  }

  std::map<LoopKey, ExpectedTrips> Flagged = decodeTripFlags(ownCommand());
  std::map<const DIFile *, Source> Sources;
};

} // namespace

static void apply(Loop &Hinted, const ExpectedTrips &Trips) {
  unsigned Mean = std::clamp<uint64_t>(Trips.Mean, 1, INT32_MAX);
  addStringMetadataToLoop(&Hinted, "llvm.loop.estimated_trip_count", Mean);
  addStringMetadataToLoop(&Hinted, TripHintAttribute, Mean);
  if (Trips.Max && *Trips.Max <= FewTrips)
    addStringMetadataToLoop(&Hinted, "llvm.loop.unroll.runtime.disable", 1);
}

PreservedAnalyses ApplyHintsPass::run(Module &Unit, ModuleAnalysisManager &) {
  HintFinder Hints;
  bool Changed = false;
  for (Function &Code : Unit) {
    if (Code.isDeclaration() || !Code.getSubprogram() ||
        !Hints.concerns(Code.getSubprogram()->getFile()))
      continue;
    DominatorTree Dominators(Code);
    LoopInfo Loops(Dominators);
    for (Loop *Each : Loops.getLoopsInPreorder()) {
      DebugLoc Start = Each->getStartLoc();
      if (auto Trips = Start ? Hints.find(*Start.get()) : std::nullopt) {
        apply(*Each, *Trips);
        Changed = true;
      }
    }
  }
  return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

} // namespace loopsmith

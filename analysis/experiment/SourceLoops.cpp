#include "analysis/experiment/SourceLoops.h"

#include "analysis/experiment/SampledModule.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

static void addTrips(ArrayRef<const MeasuredLoop *> Parts,
                     MeasuredSourceLoop &Into) {
  // The loops of one group take turns in each instance; other groups are other
  // copies of the source loop.
  std::map<unsigned, uint64_t> Instances;
  uint64_t Total = 0, Entered = 0;
  std::vector<const TripCounts *> Counted;
  for (const MeasuredLoop *Each : Parts) {
    if (!Each->SourceTrips && Each->Samples)
      return;
    if (!Each->SourceTrips || !Each->SourceTrips->Instances)
      continue;
    Counted.push_back(&*Each->SourceTrips);
    Total += Each->SourceTrips->Total;
    uint64_t &Most = Instances[Each->Code.Group];
    Most = std::max(Most, Each->SourceTrips->Instances);
  }
  for (auto [Group, Count] : Instances)
    Entered += Count;
  if (Entered)
    Into.MeanTrips = double(Total) / Entered;
  if (Counted.size() == 1) {
    Into.FewestTrips = Counted[0]->Min;
    Into.MostTrips = Counted[0]->Max;
  }
}

std::vector<MeasuredSourceLoop> sourceLoopsOf(const Experiment &Run) {
  std::map<std::pair<std::string, unsigned>, std::vector<const MeasuredLoop *>>
      ByLine;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (Loop.isUserCode() && Loop.isInnermost() && Loop.Code.Line &&
        !isSystemFile(Loop.Code.File))
      ByLine[{Loop.Code.File, Loop.Code.Line}].push_back(&Loop);
  std::vector<MeasuredSourceLoop> Loops;
  for (const auto &[Place, Parts] : ByLine) {
    MeasuredSourceLoop &Made = Loops.emplace_back();
    for (const MeasuredLoop *Each : Parts) {
      Made.Coverage += Each->Coverage;
      if (!Made.Hottest || Each->Samples > Made.Hottest->Samples)
        Made.Hottest = Each;
    }
    addTrips(Parts, Made);
  }
  llvm::stable_sort(Loops, [](const auto &A, const auto &B) {
    return A.Coverage > B.Coverage;
  });
  return Loops;
}

std::optional<StaleSource> findStaleSource(const Experiment &Run,
                                           ArrayRef<MeasuredSourceLoop> Loops) {
  for (const MeasuredSourceLoop &Each : Loops) {
    const StaticLoop &Code = Each.Hottest->Code;
    auto Kept = Run.Sources.find(Code.File);
    std::optional<std::string> Text =
        llvm::expectedToOptional(readRegularFile(Code.File));
    const char *How =
        !Text                          ? "cannot be read"
        : Kept == Run.Sources.end()    ? "was not there for the run"
        : Kept->second.NewerThanBinary ? "was newer than the program that ran"
        : Kept->second.Digest != digestOf(*Text) ? "has changed since the run"
                                                 : nullptr;
    if (How)
      return StaleSource{Code.File, Code.Line, How};
  }
  return std::nullopt;
}

} // namespace loopsmith

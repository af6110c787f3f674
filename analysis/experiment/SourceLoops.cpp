#include "analysis/experiment/SourceLoops.h"

#include "analysis/experiment/SampledModule.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

/// A main loop and its remainders take turns in each instance of the source
/// loop. Another version either runs in place of the main loop, or after it for
/// another part of an array statement. Counts cannot tell which, so its
/// iterations are never added to the main loop's.
static std::optional<TripCounts>
joinGroup(ArrayRef<const MeasuredLoop *> Parts) {
  TripCounts Whole, Remainders;
  size_t Versions = 0;
  for (const MeasuredLoop *Each : Parts) {
    const TripCounts &Own = *Each->SourceTrips;
    TripCounts &Sum = Each->isRemainder() ? Remainders : Whole;
    Versions += !Each->isRemainder();
    Sum.Total += Own.Total;
    Sum.Instances = Each->isRemainder() ? std::max(Sum.Instances, Own.Instances)
                                        : Sum.Instances + Own.Instances;
  }
  if (Versions > 1 && Remainders.Instances)
    return std::nullopt;
  // A remainder with more iterations than the main loop's step has stood in for
  // that loop, as it does when arrays overlap.
  for (const MeasuredLoop *Tail : Parts)
    for (const MeasuredLoop *Main : Parts)
      if (Tail->isRemainder() && !Main->isRemainder() &&
          Tail->SourceTrips->Max > Main->Code.SourceIterations.value_or(1))
        return std::nullopt;
  Whole.Total += Remainders.Total;
  Whole.Instances = std::max(Whole.Instances, Remainders.Instances);
  return Whole;
}

SourceLoopTrips findSourceTrips(const Experiment &Run, ArrayRef<unsigned> Ids) {
  // Each group is another copy of the source loop, as from inlining.
  std::map<unsigned, std::vector<const MeasuredLoop *>> Groups;
  for (unsigned Id : Ids) {
    const MeasuredLoop &Each = Run.Loops[Id];
    bool HasRun = Each.Trips ? Each.Trips->Instances : Each.Samples;
    if (!HasRun || !Each.isInnermost())
      continue;
    if (!Each.SourceTrips)
      return {};
    Groups[Each.Code.Group].push_back(&Each);
  }
  double Total = 0, Instances = 0;
  for (const auto &[Group, Parts] : Groups) {
    std::optional<TripCounts> Own = joinGroup(Parts);
    if (!Own)
      return {};
    Total += Own->Total;
    Instances += Own->Instances;
  }
  if (!Instances)
    return {};
  SourceLoopTrips Found = {Total / Instances, {}, {}};
  // GCC does left-over iterations in straight code, which no probe counts.
  if (ArrayRef Parts = Groups.begin()->second;
      Groups.size() == 1 && Parts.size() == 1 &&
      (Parts[0]->Code.SourceIterations == 1U ||
       !StringRef(Parts[0]->Code.Compiler).starts_with("g"))) {
    Found.Fewest = Parts[0]->SourceTrips->Min;
    Found.Most = Parts[0]->SourceTrips->Max;
  }
  return Found;
}

std::vector<MeasuredSourceLoop> sourceLoopsOf(const Experiment &Run) {
  std::map<std::pair<std::string, unsigned>, std::vector<unsigned>> ByLine;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (Loop.isUserCode() && Loop.isInnermost() && Loop.Code.Line &&
        !isSystemFile(Loop.Code.File))
      ByLine[{Loop.Code.File, Loop.Code.Line}].push_back(Loop.Code.Id);
  std::vector<MeasuredSourceLoop> Loops;
  for (const auto &[Place, Parts] : ByLine) {
    MeasuredSourceLoop &Made = Loops.emplace_back();
    for (unsigned Id : Parts) {
      const MeasuredLoop *Each = &Run.Loops[Id];
      Made.Coverage += Each->Coverage;
      if (!Made.Hottest || Each->Samples > Made.Hottest->Samples)
        Made.Hottest = Each;
    }
    Made.Trips = findSourceTrips(Run, Parts);
  }
  llvm::stable_sort(Loops, [](const auto &A, const auto &B) {
    return A.Coverage > B.Coverage;
  });
  return Loops;
}

const char *whyStale(const Experiment &Run, const std::string &File) {
  auto Kept = Run.Sources.find(File);
  std::optional<std::string> Text =
      llvm::expectedToOptional(readRegularFile(File));
  return !Text                          ? "cannot be read"
         : Kept == Run.Sources.end()    ? "was not there for the run"
         : Kept->second.NewerThanBinary ? "was newer than the program that ran"
         : Kept->second.Digest != digestOf(*Text) ? "has changed since the run"
                                                  : nullptr;
}

std::optional<StaleSource> findStaleSource(const Experiment &Run,
                                           ArrayRef<MeasuredSourceLoop> Loops) {
  for (const MeasuredSourceLoop &Each : Loops)
    if (const char *How = whyStale(Run, Each.Hottest->Code.File))
      return StaleSource{Each.Hottest->Code.File, Each.Hottest->Code.Line, How};
  return std::nullopt;
}

} // namespace loopsmith

#include "analysis/experiment/StaticTotals.h"

#include "analysis/experiment/BuildOptions.h"
#include "analysis/experiment/WholeProgram.h"

namespace loopsmith {

void StaticTotals::add(const Image &Binary, ArrayRef<StaticLoop> Loops) {
  size_t Count = 0;
  for (const StaticLoop &Loop : Loops) {
    if (Loop.Kind != "innermost" || Loop.Group != Loop.Id)
      continue;
    ++Count;
    if (std::optional<AccessRating> Rating = rateAccess(Loop.Strides)) {
      ++WithStreams;
      Efficiency += Rating->Efficiency;
      UnitShare += Rating->UnitShare;
    }
  }
  if (!Count)
    return;
  All += Count;
  std::optional<CompileUnit> Unit = Binary.unitAt(Loops.front().Header);
  if (!Unit)
    Flags.insert("-g");
  if (!Unit || Unit->Flags.empty())
    return;
  OptionsRating Rating =
      rateOptions(*Unit, Loops.front().Line, Binary.architecture());
  WithFlags += Count;
  Score += Count * Rating.Score;
  Flags.insert(Rating.Missing.begin(), Rating.Missing.end());
}

static std::optional<double> mean(double Sum, size_t Count) {
  return Count ? std::optional(Sum / Count) : std::nullopt;
}

std::optional<double> StaticTotals::arrayAccessEfficiency() const {
  return mean(Efficiency, WithStreams);
}

std::optional<double> StaticTotals::unitStrideShare() const {
  return mean(UnitShare, WithStreams);
}

std::optional<double> StaticTotals::optionsScore() const {
  return WithFlags * 2 < All ? std::nullopt : mean(Score, WithFlags);
}

} // namespace loopsmith

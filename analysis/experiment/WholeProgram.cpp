#include "analysis/experiment/WholeProgram.h"

#include <cmath>
#include <numeric>
#include <set>

namespace loopsmith {

double timeSaved(double Coverage, double Speedup) {
  return Speedup > 1 ? Coverage * (1 - 1 / Speedup) : 0;
}

double speedupFromSaving(double Saved) { return 1 / (1 - Saved); }

std::optional<double> findMemoryLimit(const Experiment &Run,
                                      const MeasuredLoop &Loop) {
  if (const auto &Result = Loop.Variants.Result;
      Result && Result->Bound == "data")
    return 1;
  const StaticLoop &Code = Loop.Code;
  if (!Run.Memory || !Loop.Source || !Loop.Source->SweptBytes || !Code.Time)
    return std::nullopt;
  // If the step is not known, the lanes are the least that it can be.
  double Step =
      Code.SourceIterations.value_or(std::max(Code.Work.FlopLanes, 1U));
  double Least = Loop.Source->SweptBytes * Step / Run.Memory->BytesPerSecond;
  // A core hides the transfers only while it waits for a chain of results.
  double Computing = Code.Time->Cycles / Run.Memory->CyclesPerSecond;
  double Now = Run.secondsPerIteration(Loop).value_or(
      Code.Time->Bottleneck == "recurrence" ? std::max(Computing, Least)
                                            : Computing + Least);
  return std::isfinite(Now / Least) ? std::optional(std::max(Now / Least, 1.0))
                                    : std::nullopt;
}

/// The share of all time that \p Speedup saves, as far as the memory allows.
static double boundedSaving(const Experiment &Run, const MeasuredLoop &Loop,
                            double Speedup) {
  return timeSaved(
      Loop.Coverage,
      std::min(Speedup, findMemoryLimit(Run, Loop).value_or(Speedup)));
}

/// The shares of all time that \p WhatIf saves in the user's loops, the most
/// first.
static std::vector<double> listSavings(const Experiment &Run,
                                       const std::string &WhatIf) {
  std::vector<double> Savings;
  for (const MeasuredLoop &Loop : Run.Loops)
    if (auto Own = Loop.Code.WhatIfs.find(WhatIf);
        Loop.isUserCode() && Own != Loop.Code.WhatIfs.end())
      Savings.push_back(timeSaved(Loop.Coverage, Own->second));
  llvm::sort(Savings, std::greater<>());
  return Savings;
}

std::vector<double> gainCurve(const Experiment &Run,
                              const std::string &WhatIf) {
  std::vector<double> Curve;
  double Sum = 0;
  for (double Saved : listSavings(Run, WhatIf))
    if (Saved > 0)
      Curve.push_back(speedupFromSaving(Sum += Saved));
  return Curve;
}

static Potential sumSavings(ArrayRef<double> Savings) {
  double Total = std::accumulate(Savings.begin(), Savings.end(), 0.0);
  Potential Result = {speedupFromSaving(Total), 0};
  constexpr double Rounding = 1e-12;
  for (double Sum = 0; Sum < 0.8 * Total - Rounding;)
    Sum += Savings[Result.LoopsFor80Percent++];
  return Result;
}

std::optional<AccessRating> rateAccess(const StrideCounts &Count) {
  double Streams =
      Count.Zero + Count.Unit + Count.Constant + Count.Unknown + Count.Indirect;
  if (Streams == 0)
    return std::nullopt;
  double Efficient =
      Count.Zero + Count.Unit + 0.75 * Count.Constant + 0.5 * Count.Unknown;
  return AccessRating{Efficient / Streams, Count.Unit / Streams};
}

static void rateArrayAccess(Experiment &Run) {
  double Time = 0, Efficient = 0, Unit = 0;
  for (const MeasuredLoop &Loop : Run.Loops) {
    std::optional<AccessRating> Rating = rateAccess(Loop.Code.Strides);
    if (!Loop.isUserCode() || !Rating)
      continue;
    Time += Loop.Coverage;
    Unit += Loop.Coverage * Rating->UnitShare;
    Efficient += Loop.Coverage * Rating->Efficiency;
  }
  if (Time == 0)
    return;
  Run.ArrayAccessEfficiency = std::min(Efficient / Time, 1.0);
  Run.UnitStrideShare = std::min(Unit / Time, 1.0);
}

void estimateWholeProgram(Experiment &Run) {
  std::set<std::string> WhatIfs;
  for (MeasuredLoop &Loop : Run.Loops) {
    if (!Loop.isUserCode())
      continue;
    Loop.Gain.reset();
    for (const auto &[Name, Speedup] : Loop.Code.WhatIfs) {
      double Saved = boundedSaving(Run, Loop, Speedup);
      WhatIfs.insert(Name);
      // Dropping all but the arithmetic is a bound, not a remedy.
      if (Name != "fp_only")
        Loop.Gain = std::max(Loop.Gain.value_or(1), speedupFromSaving(Saved));
    }
  }
  for (const std::string &Name : WhatIfs)
    Run.Potentials[Name] = sumSavings(listSavings(Run, Name));
  rateArrayAccess(Run);
}

std::vector<unsigned> rankByGain(const Experiment &Run) {
  std::vector<unsigned> Ids(Run.Loops.size());
  std::iota(Ids.begin(), Ids.end(), 0);
  auto Key = [&](unsigned Id) {
    return std::pair(Run.Loops[Id].Gain.value_or(1), Run.Loops[Id].Samples);
  };
  llvm::stable_sort(Ids,
                    [&](unsigned A, unsigned B) { return Key(A) > Key(B); });
  return Ids;
}

} // namespace loopsmith

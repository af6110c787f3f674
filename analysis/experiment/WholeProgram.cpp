#include "analysis/experiment/WholeProgram.h"

#include "analysis/model/IssueCatalogue.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>
#include <set>

namespace loopsmith {

/// Below this many machine iterations, entering and leaving a loop costs about
/// as much as running it.
constexpr double LowTripCount = 10;

double timeSaved(double Coverage, double Speedup) {
  return Speedup > 1 ? Coverage * (1 - 1 / Speedup) : 0;
}

double speedupFromSaving(double Saved) { return 1 / (1 - Saved); }

/// It replaces what was guessed without a run.
static void setIssue(StaticLoop &Loop, StringRef Rule, std::string Message) {
  llvm::erase_if(Loop.Issues,
                 [&](const LoopIssue &Known) { return Known.Rule == Rule; });
  Loop.Issues.push_back(makeIssue(Rule, Loop, std::move(Message)));
}

static void checkTripCount(MeasuredLoop &Loop) {
  if (Loop.isRemainder() || !Loop.isInnermost() || !Loop.Trips ||
      !Loop.Trips->Instances || Loop.Trips->mean() >= LowTripCount)
    return;
  const TripCounts &Trips = *Loop.Trips;
  std::string Message =
      Trips.Min == Trips.Max
          ? llvm::formatv("the loop always makes {0} trip{1}", Trips.Min,
                          Trips.Min == 1 ? "" : "s")
                .str()
          : llvm::formatv("the loop makes only {0:f1} trips on average",
                          Trips.mean())
                .str();
  if (unsigned Factor = Loop.Code.SourceIterations.value_or(1); Factor > 1)
    Message += llvm::formatv(", each of {0} source iterations", Factor);
  setIssue(Loop.Code, "low-trip-count", Message);
}

/// Short instances vary with the clock's steps alone.
static void checkVariation(MeasuredLoop &Loop) {
  if (!Loop.Trace || !Loop.isInnermost() ||
      Loop.Trace->InstanceCycles < TrustedCycles)
    return;
  static const std::map<std::string, const char *> Causes = {
      {"trip-count", "the trip count"},
      {"call-site", "the call site"},
      {"both", "the call site and the trip count"}};
  if (auto Cause = Causes.find(Loop.Trace->Variation); Cause != Causes.end())
    setIssue(Loop.Code, "variable-cycles",
             std::string("the cycles per iteration vary with ") +
                 Cause->second);
}

static void checkVerdict(MeasuredLoop &Loop) {
  const std::optional<Verdict> &Result = Loop.Variants.Result;
  if (Result && Result->Bound == "data" &&
      Result->InstanceCycles >= UsableCycles)
    setIssue(Loop.Code, "data-bound", "the loop is " + Result->Message);
}

static void checkRemainders(Experiment &Run) {
  std::map<unsigned, uint64_t> InRemainders, InOthers;
  for (const MeasuredLoop &Loop : Run.Loops)
    (Loop.isRemainder() ? InRemainders : InOthers)[Loop.Code.Group] +=
        Loop.Samples;
  for (MeasuredLoop &Loop : Run.Loops) {
    double Remainder = InRemainders[Loop.Code.Group];
    double Main = InOthers[Loop.Code.Group];
    // The lead must be more than twice the counts' own noise.
    if (!Loop.isRemainder() || !Loop.Samples ||
        Remainder - Main <= 2 * std::sqrt(Remainder + Main))
      continue;
    setIssue(Loop.Code, "peel-tail-time",
             llvm::formatv("{0:p0} of this source loop's time is in its peel "
                           "and tail loops, not in the main one",
                           Remainder / (Remainder + Main)));
  }
}

void addRunIssues(Experiment &Run) {
  for (MeasuredLoop &Loop : Run.Loops) {
    checkTripCount(Loop);
    checkVariation(Loop);
    checkVerdict(Loop);
  }
  checkRemainders(Run);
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
    for (const auto &[Name, Speedup] : Loop.Code.WhatIfs) {
      double Saved = timeSaved(Loop.Coverage, Speedup);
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

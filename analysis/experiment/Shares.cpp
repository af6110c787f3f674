#include "analysis/experiment/Shares.h"

#include "analysis/experiment/Categories.h"
#include "analysis/experiment/WholeProgram.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace loopsmith {

TimeSplit splitTime(const Experiment &Run) {
  double Loops = Run.loopCoverage(false);
  double Rest = std::max(Run.shareOfSamples(Run.Samples) - Loops, 0.0),
         Callees = 0;
  for (unsigned Id : rankByTime(Run))
    if (const MeasuredLoop &Loop = Run.Loops[Id]; Loop.BodyCoverage)
      Callees += *Loop.BodyCoverage - Loop.Coverage;
  Callees = std::clamp(Callees, 0.0, Rest);
  return {Loops,
          Callees,
          Rest - Callees,
          Run.shareOfSeconds(Run.Unsampled.Kernel),
          Run.shareOfSeconds(Run.Unsampled.Asleep),
          Run.shareOfSeconds(Run.Unsampled.Idle)};
}

void assignShares(Experiment &Run) {
  if (!Run.Samples)
    return;
  std::map<std::string, uint64_t> ByCategory;
  for (MeasuredFunction &Function : Run.Functions) {
    Function.Coverage = Run.shareOfSamples(Function.Samples);
    ByCategory[Function.Category] += Function.Samples;
  }
  for (const char *Name : CategoryNames)
    Run.CpuCategories[Name] = Run.shareOfSamples(ByCategory[Name]);
  for (MeasuredLoop &Loop : Run.Loops) {
    Loop.Coverage = Run.shareOfSamples(Loop.Samples);
    Loop.InclusiveCoverage = Run.shareOfSamples(Loop.InclusiveSamples);
  }
}

double shareOfMpiSetup(const Experiment &Run) {
  auto Mpi = Run.Categories.find("mpi");
  return Mpi == Run.Categories.end()
             ? 0
             : std::min(Run.shareOfSeconds(Run.Parallel.setupSeconds()),
                        Mpi->second);
}

uint64_t totalSamples(const Experiment &Run, const MeasuredLoop &Loop) {
  return Run.Samples
             ? std::llround(Loop.totalCoverage() / Run.shareOfSamples(1))
             : 0;
}

double clockedSeconds(const Experiment &Run) {
  double Seconds = Run.wholeSeconds();
  for (const ThreadTime &Thread : Run.Threads)
    Seconds += Thread.Works ? Thread.QueuedSeconds : 0;
  return Seconds;
}

namespace {

/// Takes figures from the samples to a whole of which those are a part.
struct Rebaser {
  double SampledShare;

  void share(std::optional<double> &Share) const {
    if (Share)
      *Share *= SampledShare;
  }
  void speedup(double &Speedup) const {
    if (Speedup > 1)
      Speedup = speedupFromSaving(timeSaved(SampledShare, Speedup));
  }
  void speedup(std::optional<double> &Speedup) const {
    if (Speedup)
      speedup(*Speedup);
  }
  void variants(LoopVariants &All) const;
  void finding(Finding &Item) const;
};

} // namespace

/// Stored sentences quote their figures.
static void requote(std::string &Text, const char *Format, double Old,
                    double New) {
  std::string Quote = llvm::formatv(Format, Old);
  if (size_t At = Text.find(Quote); At != std::string::npos)
    Text.replace(At, Quote.size(), llvm::formatv(Format, New));
}

void Rebaser::variants(LoopVariants &All) const {
  for (VariantFigures &Array : All.Arrays)
    speedup(Array.OverallSpeedup);
  for (auto &[Key, Variant] : All.Kinds) {
    std::optional<double> Old = Variant.OverallSpeedup;
    speedup(Variant.OverallSpeedup);
    if (Old && All.Result && (Key == "dl1" || Key == "no_divide"))
      requote(All.Result->Message, "{0:f2}x overall", *Old,
              *Variant.OverallSpeedup);
  }
}

/// Waits, and the times of categories, never were shares of the samples.
static bool restsOnSamples(const Finding &Item) {
  auto Reads = [&](const std::string &Name) {
    return Item.Evidence.count("time." + Name) != 0;
  };
  return Item.Loop || (!Item.Seconds && !Reads("kernel") &&
                       llvm::none_of(CategoryNames, Reads));
}

void Rebaser::finding(Finding &Item) const {
  if (!restsOnSamples(Item))
    return;
  if (Item.Coverage)
    requote(Item.Message, "{0:p0} of the time", *Item.Coverage,
            *Item.Coverage * SampledShare);
  if (auto Read = Item.Evidence.find("coverage"); Read != Item.Evidence.end())
    Read->second *= SampledShare;
  share(Item.Coverage);
  std::optional<double> Old = Item.Speedup;
  speedup(Item.Speedup);
  if (Old)
    requote(Item.Message, "{0:f2}x overall", *Old, *Item.Speedup);
  for (Remedy &Each : Item.Remedies)
    speedup(Each.Speedup);
}

void rebaseOnWhole(Experiment &Run) {
  TimeUse All;
  for (const ThreadTime &Thread : Run.Threads)
    All.add(Thread);
  // The stored categories are shares of the threads' total.
  double Rest = All.total() - Run.wholeSeconds();
  if (!Run.Samples || Rest * Run.SampleRate < 1)
    return;
  Run.Unsampled.Kernel =
      Run.ByTimers ? 0 : std::clamp(All.KernelSeconds, 0.0, Rest);
  Run.Unsampled.Asleep = Rest - Run.Unsampled.Kernel;
  assignShares(Run);
  Rebaser Rebase = {Run.shareOfSamples(Run.Samples)};
  for (MeasuredFunction &Function : Run.Functions)
    Rebase.share(Function.CoverageWithCallees);
  for (MeasuredLoop &Loop : Run.Loops) {
    Rebase.share(Loop.CoverageWithCallees);
    Rebase.speedup(Loop.Gain);
    Rebase.variants(Loop.Variants);
  }
  for (auto &[Name, Gain] : Run.Potentials)
    if (Name != "perfect_runtime" && Name != "perfect_balance")
      Rebase.speedup(Gain.Speedup);
  for (Finding &Item : Run.Findings)
    Rebase.finding(Item);
}

std::vector<unsigned> rankByTime(const Experiment &Run) {
  // A loop only wraps others if they leave it less than this of its time.
  constexpr double LeastBody = 0.1;
  double InLoops = Run.loopCoverage(false);
  std::vector<unsigned> Ids;
  for (const MeasuredLoop &Loop : Run.Loops) {
    double Total = Loop.totalCoverage();
    // Where it is unknown, all other loops may be inside this one.
    double Body = Loop.BodyCoverage.value_or(Loop.Coverage +
                                             std::max(Total - InLoops, 0.0));
    if (!Loop.isRuntimeCode() && Total > 0 && Body >= LeastBody * Total)
      Ids.push_back(Loop.Code.Id);
  }
  llvm::stable_sort(Ids, [&](unsigned A, unsigned B) {
    return Run.Loops[A].totalCoverage() > Run.Loops[B].totalCoverage();
  });
  return Ids;
}

} // namespace loopsmith

#include "analysis/studies/Stability.h"

#include <cmath>

namespace loopsmith {

static double elapsedIn(const LoopInRun &Own, const Experiment &) {
  return Own.SlowestSeconds;
}

static double elapsedIn(const FunctionInRun &Own, const Experiment &Run) {
  return Own.SlowestSeconds +
         Own.SleepSeconds / std::max(Run.Parallel.Width, 1U);
}

template <typename T>
static std::vector<VaryingPart> listParts(const std::vector<Matched<T>> &Rows,
                                          ArrayRef<Experiment> Runs) {
  std::vector<VaryingPart> Parts;
  for (const Matched<T> &Row : Rows) {
    VaryingPart Part = {Row.Function, Row.Category, Row.File, Row.Line, {}, {}};
    for (const auto &[Index, Run] : llvm::enumerate(Runs)) {
      Part.Seconds.push_back(elapsedIn(Row.in(Index), Run));
      Part.Samples += Row.in(Index).Samples;
    }
    Part.Samples /= Runs.size();
    Parts.push_back(std::move(Part));
  }
  return Parts;
}

/// Time that has no samples: the most that one thread has of it.
static VaryingPart unsampled(const char *Name, double TimeUse::*Field,
                             ArrayRef<Experiment> Runs) {
  VaryingPart Part = {Name, "system", "", 0, {}, {}};
  for (const Experiment &Run : Runs) {
    double &Most = Part.Seconds.emplace_back();
    for (const ThreadTime &Thread : Run.Threads)
      Most = std::max(Most, Thread.*Field);
    Part.Samples += Most * Run.SampleRate / Runs.size();
  }
  return Part;
}

static void rank(std::vector<VaryingPart> &Parts, ArrayRef<double> Total) {
  double Variance = covariance(Total, Total);
  for (VaryingPart &Part : Parts) {
    Part.Spread = describeValues(Part.Seconds);
    Part.VarianceShare =
        Variance > 0 ? covariance(Part.Seconds, Total) / Variance : 0;
  }
  llvm::erase_if(Parts, [](auto &Part) { return Part.Spread.Max == 0; });
  // Threads wait in a runtime because another one is late elsewhere.
  auto Rank = [](const VaryingPart &Part) {
    constexpr double SymptomWeight = 0.5;
    return Part.VarianceShare *
           (isRuntimeCategory(Part.Category) ? SymptomWeight : 1);
  };
  llvm::stable_sort(Parts, [&](auto &A, auto &B) { return Rank(A) > Rank(B); });
}

static void findCauses(StabilityStudy &Study) {
  constexpr double NotableShare = 0.1, InStep = 0.15, Explained = 0.8;
  if (Study.Shape.Kind == "steady" || Study.Shape.Kind == "unknown")
    return;
  unsigned Large = 0, OutOfStep = 0;
  for (const VaryingPart &Part : Study.Functions) {
    double TimeShare = Part.Spread.Mean / Study.Spread.Mean;
    Large += TimeShare >= 2 * InStep;
    OutOfStep += std::abs(Part.VarianceShare - TimeShare) > InStep;
  }
  Study.VariesInStep =
      !OutOfStep && (Large > 1 || Study.Functions.empty() ||
                     Study.Functions[0].Spread.Mean < Study.Spread.Mean / 2);
  double Sum = 0;
  for (const VaryingPart &Part : Study.Functions) {
    if (Study.VariesInStep || Sum >= Explained ||
        Part.VarianceShare < NotableShare)
      break;
    Sum += Part.VarianceShare;
    ++Study.Causes;
  }
}

StabilityStudy studyStability(const Series &Done, ArrayRef<Experiment> Runs) {
  StabilityStudy Study;
  Study.Done = Done;
  Study.Warnings = checkSeries(Done, Runs);
  for (const SeriesRun &Run : Done.Runs)
    Study.Seconds.push_back(Run.Seconds);
  Study.Spread = describeValues(Study.Seconds);
  Study.Histogram = makeHistogram(Study.Seconds);
  Study.Shape = classifyVariation(Study.Seconds);
  auto Pointers = llvm::to_vector(llvm::make_pointer_range(Runs));
  Study.Functions = listParts(matchFunctions(Pointers), Runs);
  Study.Functions.push_back(
      unsampled("[kernel]", &TimeUse::KernelSeconds, Runs));
  Study.Functions.push_back(
      unsampled("[waiting for a CPU]", &TimeUse::QueuedSeconds, Runs));
  Study.Loops = listParts(matchLoops(Pointers), Runs);
  rank(Study.Functions, Study.Seconds);
  rank(Study.Loops, Study.Seconds);
  findCauses(Study);
  return Study;
}

} // namespace loopsmith

#include "analysis/studies/Scaling.h"

#include "analysis/statistics/Distribution.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <set>

namespace loopsmith {

static ScalingPoint makePoint(const RunSetting &Setting, const Series &Done,
                              ArrayRef<Experiment> Runs) {
  ScalingPoint Point;
  static_cast<RunSetting &>(Point) = Setting;
  std::vector<std::pair<double, unsigned>> Ranked;
  for (const auto &[Index, Run] : llvm::enumerate(Done.Runs))
    if (Run == Setting) {
      Point.AllSeconds.push_back(Run.Seconds);
      Ranked.emplace_back(Run.Seconds, Index);
    }
  llvm::sort(Ranked);
  Point.Run = Ranked[(Ranked.size() - 1) / 2].second;
  Point.Seconds = median(Point.AllSeconds);
  const Experiment &Run = Runs[Point.Run];
  Point.Categories = Run.Categories;
  size_t Cpus = 0;
  for (const NodeTime &Node : Run.Parallel.Nodes)
    Cpus += Node.Host == Run.Host || !Node.Machine ? Done.Cpus
                                                   : Node.Machine->Cpus.size();
  Point.IsCrowded = Setting.workers() > std::max<size_t>(Cpus, Done.Cpus);
  return Point;
}

static std::vector<Sweep> listSweeps(const Series &Done,
                                     ArrayRef<Experiment> Runs) {
  bool IsOverData = llvm::all_of(Done.Runs,
                                 [&](const SeriesRun &Run) {
                                   return Run.Threads == Done.Runs[0].Threads &&
                                          Run.Ranks == Done.Runs[0].Ranks;
                                 }) &&
                    !Done.Runs[0].Data.empty() && Done.Kind != "weak";
  std::vector<Sweep> Sweeps;
  for (const RunSetting &Setting : Done.Runs) {
    auto Own = llvm::find_if(Sweeps, [&](const Sweep &Each) {
      return IsOverData || Done.Kind == "weak" ||
             Each.Points[0].Data == Setting.Data;
    });
    Sweep &Into = Own == Sweeps.end() ? Sweeps.emplace_back() : *Own;
    Into.IsOverData = IsOverData;
    if (!llvm::is_contained(Into.Points, Setting))
      Into.Points.push_back(makePoint(Setting, Done, Runs));
  }
  for (Sweep &Each : Sweeps)
    llvm::stable_sort(Each.Points, [](auto &A, auto &B) {
      return A.workers() < B.workers();
    });
  return Sweeps;
}

static void relateToFirst(Sweep &Own, bool IsWeak) {
  const ScalingPoint &First = Own.Points[0];
  for (auto [Index, Point] : llvm::enumerate(Own.Points)) {
    double Widening = double(Point.workers()) / First.workers();
    Speedup &Gain = Point.Gain;
    Gain.Ratio = First.Seconds / Point.Seconds * (IsWeak ? Widening : 1);
    if (Index &&
        std::min(First.AllSeconds.size(), Point.AllSeconds.size()) >= 2) {
      Speedup Means = unpairedSpeedup(First.AllSeconds, Point.AllSeconds);
      double Margin = Means.High / Means.Ratio;
      Gain = {Gain.Ratio, Gain.Ratio / Margin, Gain.Ratio * Margin,
              Means.Pairs};
    }
    if (!Own.IsOverData) {
      Point.Efficiency = Gain.Ratio / Widening;
      Point.Gap = Widening / Gain.Ratio;
    }
    if (!Point.IsCrowded)
      Own.Judged = Index;
  }
  if (!Own.Judged)
    Own.Judged = Own.Points.size() - 1;
}

/// The least-squares line through the points, as its value at 0 and its slope.
static std::optional<std::pair<double, double>> fitLine(ArrayRef<double> X,
                                                        ArrayRef<double> Y) {
  if (X.size() < 2 || llvm::all_equal(X))
    return std::nullopt;
  double Slope = covariance(X, Y) / covariance(X, X);
  return std::pair(describeValues(Y).Mean - Slope * describeValues(X).Mean,
                   Slope);
}

/// Amdahl has a time of serial + parallel / workers. Gustafson has work per
/// second of serial + parallel * workers.
static void fitSerialFraction(Sweep &Own, bool IsWeak) {
  constexpr double SmallestFraction = 0.001;
  std::vector<double> X, Y;
  for (const ScalingPoint &Point : Own.Points)
    if (double Workers = Point.workers(); !Point.IsCrowded) {
      X.push_back(IsWeak ? Workers : 1 / Workers);
      Y.push_back(IsWeak ? Workers / Point.Seconds : Point.Seconds);
    }
  auto Line = fitLine(X, Y);
  if (!Line)
    return;
  auto [Serial, Parallel] = *Line;
  Own.SerialFraction = Parallel <= 0 ? 1
                       : Serial <= 0 ? 0
                                     : Serial / (Serial + Parallel);
  if (!IsWeak && *Own.SerialFraction >= SmallestFraction)
    Own.Limit = 1 / *Own.SerialFraction;
}

double fittedSpeedup(double SerialFraction, bool IsWeak, double From,
                     double To) {
  auto Rate = [&](double Workers) {
    return IsWeak ? SerialFraction + (1 - SerialFraction) * Workers
                  : 1 / (SerialFraction + (1 - SerialFraction) / Workers);
  };
  return Rate(To) / Rate(From);
}

static void fitExponent(Sweep &Own) {
  std::vector<double> X, Y;
  for (const ScalingPoint &Point : Own.Points) {
    double Size = 0;
    if (StringRef(Point.Data).getAsDouble(Size) || !(Size > 0))
      return;
    X.push_back(std::log(Size));
    Y.push_back(std::log(Point.Seconds));
  }
  if (auto Line = fitLine(X, Y))
    Own.Exponent = Line->second;
}

static void addCalls(const LoopInRun &, double, ScalingPart &, bool) {}

static void addCalls(const FunctionInRun &Own, double Workers,
                     ScalingPart &Part, bool IsJudged) {
  Part.Seconds.back() += (Own.SleepSeconds + Own.LockSeconds) / Workers;
  if (IsJudged)
    Part.RuntimeSeconds = Own.RuntimeSeconds / Workers;
}

template <typename T>
static double growthOf(const std::vector<Matched<T>> &Rows, size_t Point) {
  double Before = 0, After = 0;
  for (const Matched<T> &Row : Rows) {
    Before += Row.in(0).SlowestSeconds;
    After += Row.in(Point).SlowestSeconds;
  }
  return Before > 0 ? After / Before : 1;
}

/// Of the slowest thread's time, from the number of its samples.
static double varianceOf(const RunShare &Own) {
  return Own.Samples ? Own.SlowestSeconds * Own.Seconds / Own.Samples : 0;
}

template <typename T>
static std::vector<ScalingPart> listParts(const std::vector<Matched<T>> &Rows,
                                          const Sweep &Own, bool IsWeak) {
  const ScalingPoint &First = Own.Points[0], &Judged = Own.Points[Own.Judged];
  // Over data, a part loses what it grows faster than the whole.
  double Ideal = Own.IsOverData ? growthOf(Rows, Own.Judged)
                 : IsWeak       ? 1
                                : double(First.workers()) / Judged.workers();
  std::vector<ScalingPart> Parts;
  for (const Matched<T> &Row : Rows) {
    ScalingPart Part = {Row.Function,
                        Row.Category,
                        Row.File,
                        Row.Line,
                        {},
                        Row.in(Own.Judged).Samples,
                        0,
                        {}};
    for (const auto &[Index, Point] : llvm::enumerate(Own.Points)) {
      Part.Seconds.push_back(Row.in(Index).SlowestSeconds);
      addCalls(Row.in(Index), Point.workers(), Part, Index == Own.Judged);
    }
    double Perfect = Part.Seconds[0] * Ideal, Taken = Part.Seconds[Own.Judged];
    Part.LostSeconds = Taken - Perfect;
    if (Perfect > 0 && Taken > 0 && !Own.IsOverData)
      Part.Efficiency = Perfect / Taken;
    constexpr double NotableShare = 0.02, Scales = 0.9, Deviations = 3;
    double Noise = std::sqrt(varianceOf(Row.in(Own.Judged)) +
                             Ideal * Ideal * varianceOf(Row.in(0)));
    Part.StopsScaling =
        !isRuntimeCategory(Part.Category) && Perfect < Scales * Taken &&
        Part.LostSeconds >=
            std::max(NotableShare * Judged.Seconds, Deviations * Noise);
    const RunShare &Spent = Row.in(Own.Judged);
    Part.IsSerial = Judged.Threads > 1 &&
                    Spent.SlowestSeconds * std::max(Judged.Ranks, 1U) >
                        Scales * Spent.Seconds;
    // The runtime's functions say nothing of who waits; Sweep::Waits does.
    if (Part.Category != "openmp" &&
        (*llvm::max_element(Part.Seconds) > 0 || Part.RuntimeSeconds > 0))
      Parts.push_back(std::move(Part));
  }
  auto Rank = [](const ScalingPart &Part) {
    return std::pair(!isRuntimeCategory(Part.Category), Part.LostSeconds);
  };
  llvm::stable_sort(Parts, [&](auto &A, auto &B) { return Rank(A) > Rank(B); });
  return Parts;
}

/// That one thread runs it shows in the samples, however noisy the times are.
static bool limitsAsSerialLoop(const ScalingPart &Loop, const Sweep &Own) {
  constexpr double NotableShare = 0.04;
  constexpr uint64_t FewestSamples = 10;
  bool IsNotable =
      !Own.IsOverData && !isRuntimeCategory(Loop.Category) &&
      Loop.Samples >= FewestSamples &&
      Loop.Seconds[Own.Judged] >= NotableShare * Own.Points[Own.Judged].Seconds;
  return Loop.IsSerial && !Loop.File.empty() &&
         (Loop.StopsScaling || IsNotable);
}

static void findLosses(Sweep &Own, bool IsWeak) {
  const ScalingPoint &First = Own.Points[0], &Judged = Own.Points[Own.Judged];
  double Ideal = IsWeak ? 1 : double(First.workers()) / Judged.workers();
  for (const auto &[Name, Share] : Judged.Categories)
    Own.LostSeconds[Name] += Share * Judged.Seconds;
  for (const auto &[Name, Share] : First.Categories)
    Own.LostSeconds[Name] -= Share * First.Seconds * Ideal;
}

static void checkWorkers(const Sweep &Own, ArrayRef<Experiment> Runs,
                         std::set<std::string> &Warnings) {
  for (const ScalingPoint &Point : Own.Points)
    if (Point.IsCrowded)
      Warnings.emplace(
          "some runs had more workers than CPUs; they are left out of the fit");
  const ScalingPoint &Last = Own.Points.back();
  unsigned Seen = Runs[Last.Run].Parallel.Width;
  if (Seen && Seen < Last.workers())
    Warnings.insert(llvm::formatv(
        "of {0} workers only {1} did any work; if the program does not follow "
        "OMP_NUM_THREADS, put {{threads} in its arguments",
        Last.workers(), Seen));
}

ScalingStudy studyScaling(const Series &Done, ArrayRef<Experiment> Runs) {
  ScalingStudy Study = {Done, listSweeps(Done, Runs), checkSeries(Done, Runs)};
  std::set<std::string> Warnings;
  for (Sweep &Own : Study.Sweeps) {
    relateToFirst(Own, Study.isWeak());
    if (Own.IsOverData) {
      fitExponent(Own);
    } else {
      fitSerialFraction(Own, Study.isWeak());
      findLosses(Own, Study.isWeak());
    }
    std::vector<const Experiment *> Medians;
    Medians.reserve(Own.Points.size());
    for (const ScalingPoint &Point : Own.Points)
      Medians.push_back(&Runs[Point.Run]);
    Own.Functions = listParts(matchFunctions(Medians), Own, Study.isWeak());
    Own.Loops = listParts(matchLoops(Medians), Own, Study.isWeak());
    if (!Own.IsOverData)
      Own.Waits = findOpenMpWaits(*Medians[Own.Judged]);
    for (const ScalingPart &Each : Own.Loops)
      if (limitsAsSerialLoop(Each, Own))
        Own.Serial.push_back(
            {Each.File, Each.Function, Each.Line, Each.Seconds[Own.Judged]});
    checkWorkers(Own, Runs, Warnings);
  }
  llvm::append_range(Study.Warnings, Warnings);
  return Study;
}

} // namespace loopsmith

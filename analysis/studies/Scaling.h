// How the time of a program follows its threads, ranks and data, and which
// parts of it stop scaling.

#ifndef LOOPSMITH_ANALYSIS_STUDIES_SCALING_H
#define LOOPSMITH_ANALYSIS_STUDIES_SCALING_H

#include "analysis/statistics/Speedup.h"
#include "analysis/studies/Matching.h"
#include "analysis/studies/OpenMpWaits.h"
#include "analysis/studies/Series.h"

namespace loopsmith {

/// One setting, from the median of its runs. Ratios are to the sweep's first.
struct ScalingPoint : RunSetting {
  /// The index of the median run.
  unsigned Run = 0;
  std::vector<double> AllSeconds;
  double Seconds = 0;
  /// Under weak scaling it is scaled by the workers. It has an interval if both
  /// settings ran twice or more.
  Speedup Gain;
  /// These two are empty in a sweep over data. The gap is what perfect scaling
  /// would gain: 1 / efficiency.
  std::optional<double> Efficiency, Gap;
  /// It has more workers than there were CPUs, so it is left out of the fit.
  bool IsCrowded = false;
  /// Shares, as in Experiment::Categories.
  std::map<std::string, double> Categories;
};

/// A function or a loop.
struct ScalingPart {
  std::string Function, Category, File;
  unsigned Line = 0;
  /// At each point: that of the slowest thread, with a function's sleep and
  /// waits for locks.
  std::vector<double> Seconds;
  /// From here on, at the point that is judged.
  uint64_t Samples = 0;
  /// Its time beyond what perfect scaling leaves, and its efficiency.
  double LostSeconds = 0;
  std::optional<double> Efficiency;
  /// The loss is a notable part of the whole, and more than the samples' noise.
  bool StopsScaling = false;
  /// The mean thread's time in the function's calls to MPI, OpenMP and
  /// pthreads.
  double RuntimeSeconds = 0;
  /// One thread of each process does all of its work.
  bool IsSerial = false;
};

/// A nest that stops scaling since only one thread runs it.
struct SerialLoop {
  std::string File, Function;
  unsigned Line = 0;
  double Seconds = 0;
  /// The directive that gives it threads, or else why it cannot have any. Both
  /// are empty if its source has not been read.
  std::string Directive = {}, Obstacle = {};
  std::string Command = {};
};

struct Sweep {
  /// Only the data set changes, and not the workers.
  bool IsOverData = false;
  std::vector<ScalingPoint> Points;
  /// The index of the point by which the parts are ranked: the widest that is
  /// not crowded, if there is one.
  size_t Judged = 0;
  /// By Amdahl's law, or Gustafson's under weak scaling. The limit is Amdahl's,
  /// over one worker, and empty if there is none.
  std::optional<double> SerialFraction, Limit;
  /// If the data sets are numbers: time grows with this power of them.
  std::optional<double> Exponent;
  /// By category, at the judged point: the mean thread's time beyond perfect
  /// scaling.
  std::map<std::string, double> LostSeconds;
  /// By falling loss. Those of MPI and pthreads come last, since they only
  /// wait.
  std::vector<ScalingPart> Functions, Loops;
  /// At the judged point, and the longest first.
  std::vector<OpenMpWait> Waits;
  std::vector<SerialLoop> Serial;
};

struct ScalingStudy {
  Series Done;
  /// Under strong scaling each data set has its own.
  std::vector<Sweep> Sweeps;
  std::vector<std::string> Warnings;

  bool isWeak() const { return Done.Kind == "weak"; }
};

ScalingStudy studyScaling(const Series &Done, ArrayRef<Experiment> Runs);

/// The speedup over \p From workers that the fitted law gives for \p To.
double fittedSpeedup(double SerialFraction, bool IsWeak, double From,
                     double To);

} // namespace loopsmith

#endif

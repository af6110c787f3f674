// Many runs of one program, for `scale` and `stability`. A series is a folder
// with series.json and an experiment for each run; docs/experiment.md describes
// it.

#ifndef LOOPSMITH_ANALYSIS_STUDIES_SERIES_H
#define LOOPSMITH_ANALYSIS_STUDIES_SERIES_H

#include "analysis/profile/RunExperiment.h"

namespace loopsmith {

/// What one run is given. 0 and empty leave a thing as it is.
struct RunSetting {
  unsigned Threads = 0, Ranks = 0;
  std::string Data;

  unsigned workers() const {
    return std::max(Threads, 1U) * std::max(Ranks, 1U);
  }
  bool operator==(const RunSetting &Other) const {
    return std::tie(Threads, Ranks, Data) ==
           std::tie(Other.Threads, Other.Ranks, Other.Data);
  }
};

struct SeriesRun : RunSetting {
  /// Elapsed.
  double Seconds = 0;
};

struct Series {
  /// "stability", "strong" or "weak".
  std::string Kind;
  /// With the placeholders {threads}, {ranks}, {workers} and {data}.
  std::vector<std::string> Launcher, Command;
  double PauseSeconds = 0;
  /// The CPUs that this host offered the runs.
  unsigned Cpus = 0;
  unsigned Planned = 0;
  /// Those that ran to a successful end.
  std::vector<SeriesRun> Runs;
  /// Why there are fewer than were planned, if that is known.
  std::string StoppedBecause;
};

/// The folder of the run with this index.
std::string seriesRunPath(StringRef Directory, size_t Index);

bool holdsSeries(StringRef Directory);

/// Runs the program once for each of \p Plan, until one fails. \p Done has the
/// finished runs, and is saved after each. With \p Force it replaces an older
/// series.
Error runSeries(ArrayRef<RunSetting> Plan, StringRef Directory, bool Force,
                ExperimentOptions Options, Series &Done);

/// Fails if no run has finished.
Expected<Series> loadSeries(StringRef Directory);

/// The experiments of all runs, without what no study reads.
Expected<std::vector<Experiment>> loadSeriesRuns(StringRef Directory,
                                                 const Series &Done);

/// What limits the trust in any study of these runs.
std::vector<std::string> checkSeries(const Series &Done,
                                     ArrayRef<Experiment> Runs);

} // namespace loopsmith

#endif

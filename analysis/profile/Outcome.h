// How a job ended, from how its ranks did.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_OUTCOME_H
#define LOOPSMITH_ANALYSIS_PROFILE_OUTCOME_H

#include "analysis/experiment/Experiment.h"

#include <set>

namespace loopsmith {

class Outcome {
public:
  void add(const SampledRun &Record);
  /// Fills in the result, the gaps and the collectors' warnings. A rank's
  /// failure is the job's, even if the launcher reports none.
  void summarize(std::optional<ProcessResult> Launched, Experiment &Run) const;
  /// The elapsed time without the delay, once \p Run is summarized.
  double countedSeconds(const Experiment &Run) const;

private:
  ProcessResult Sum;
  /// The first rank that failed by itself, not by a signal that the job got.
  std::optional<ProcessResult> Failure;
  std::string FailedRank;
  double FailedAt = 0;
  bool WasInterrupted = false;
  unsigned Count = 0, Unfinished = 0;
  int RankCount = 0;
  std::set<int> Ranks;
  uint64_t LostRecords = 0;
  std::vector<std::string> Warnings;
};

} // namespace loopsmith

#endif

// Learns how the hot nests run: how often, for how long, and with which
// integers. That decides how their versions are timed, and what is proposed for
// them.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_SURVEY_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_SURVEY_H

#include "assist/optimize/inplace/Harnesses.h"

namespace loopsmith::assist {

/// Of one process, on average.
struct NestPace {
  /// Those that started while the survey ran.
  double Instances = 0;
  /// Of one instance; and their standard deviation as a share of that.
  double Seconds = 0, Spread = 0;
  /// From the program's start to the first instance.
  double ReachSeconds = 0;
  /// Of the elapsed time, in the part of the run that was seen.
  double Share = 0;
  bool IsConcurrent = false;

  /// From the start of one instance to that of the next.
  double period() const { return Seconds / Share; }
};

/// How much of the original's run has been seen, from its start.
struct RunExtent {
  double Seconds = 0;
  bool SawEnd = false;
};

struct Survey {
  /// For each nest.
  std::vector<NestPace> Paces;
  RunExtent Seen = {};
  /// That of the first build.
  double BuildSeconds = 0;

  /// From the program's start until it has come to all nests.
  double reachSeconds() const;
};

/// Also fills in each nest's samples and share, and says which cannot be timed
/// or checked in place.
Expected<Survey> surveyNests(Bench &Runner, RaceFolder &Folder,
                             Harnesses &Maker,
                             llvm::MutableArrayRef<HotNest> Nests);

} // namespace loopsmith::assist

#endif

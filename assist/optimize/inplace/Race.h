// Runs a program with harnesses until the ranking in each nest is clear.
//
// A version that is wrong drops out, and the others go on. One that crashes or
// hangs ends the run, which then starts again without it. If the culprit is not
// known, each half of the versions runs by itself.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_RACE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_RACE_H

#include "assist/optimize/inplace/RaceFolder.h"
#include "assist/optimize/inplace/Standings.h"

namespace loopsmith::assist {

/// One nest in one race. Its place in the list is its harness's number.
struct Lane {
  struct Entrant {
    /// Its verdict, if it was rejected, and how it was checked.
    TriedCandidate Log;
    double Deviation = 0;
  };
  struct Part {
    std::string Name;
    /// Of one number, or 1.
    unsigned Bytes = 1;
  };

  race::RegionPlan Plan;
  std::vector<Entrant> Versions;
  std::vector<Part> Parts = {};
  /// Replays hold up the program, so they may take only so long.
  double MostSeconds = 0;

  Standings Table = {};
  /// How many instances from the run's start the timings reach.
  double Reached = 0;
  /// Why it could not be replayed, if that happened.
  std::string WhyUnchecked = {};

  /// The versions after the first that may still be timed.
  VersionSet field() const;
};

struct RaceRules {
  /// The race goes on for at least and at most so long.
  double LeastSeconds = 0, MostSeconds = 0;
  /// It may take this long to give each version its first rounds, and to start
  /// again after failures.
  double LatestSeconds = 0;
  /// The versions of a lane that need more rounds.
  std::function<VersionSet(const Lane &)> Undecided;
  /// For its least time, not only the fastest version goes on.
  bool KeepsAll = false;
  bool TracksHeap = false;
  /// As for Bench::runPartly().
  size_t Input = 0;
  unsigned Threads = 0;
};

Error runRace(Bench &Runner, RaceFolder &Folder, const Build &Built,
              llvm::MutableArrayRef<Lane> Lanes, const RaceRules &Rules);

} // namespace loopsmith::assist

#endif

// Finds the source nests that a profile's time is in.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_HOTNESTS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_HOTNESTS_H

#include "assist/optimize/evaluate/Bench.h"
#include "assist/optimize/evaluate/Evaluator.h"

namespace loopsmith::assist {

/// No change to a loop with less could save enough to be worth it. With threads
/// the small loops count too, since they are what stays serial.
inline double leastCoverage(const OptimizeOptions &Options) {
  return Options.Threads > 1 ? 0.007 : 0.015;
}

/// The hottest first; none is inside another. Each is the outermost loop that
/// the model covers whole, where there is one. A loop's time includes that of
/// its callees, unless it calls another hot nest.
std::vector<HotNest> findHotNests(const Profiles &Measured, const Bench &Runner,
                                  std::vector<std::string> &Warnings);

/// The nest of each of \p Stored, which are rewrites, wherever it is now.
std::vector<Expected<HotNest>>
findNestsAgain(ArrayRef<PatchChange> Stored, const Profiles &Measured,
               const Bench &Runner, std::vector<std::string> &Warnings);

} // namespace loopsmith::assist

#endif

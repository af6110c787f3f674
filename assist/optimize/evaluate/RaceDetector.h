// Runs a patched program under ThreadSanitizer. Archer, a part of LLVM's OpenMP
// library, tells the sanitizer where that library makes threads wait.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_RACEDETECTOR_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_RACEDETECTOR_H

#include "assist/optimize/evaluate/Bench.h"

namespace loopsmith::assist {

struct RaceCheck {
  /// The first race on a line that the patch wrote. Empty if there is none.
  std::string Race;
  /// What was seen, or why nothing could be, as a sentence.
  std::string Summary;
};

/// About how long findRace() takes.
double raceCheckSeconds(const Bench &Runner);
Expected<RaceCheck> findRace(Bench &Runner, const EditsByFile &Edits,
                             Settings With);

/// Each report of a data race in the sanitizer's \p Log, as the frames of its
/// two accesses.
std::vector<std::array<std::vector<SourceFrame>, 2>> readRaces(StringRef Log);

} // namespace loopsmith::assist

#endif

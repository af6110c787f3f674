// Finds the races that the user's own OpenMP directives are sure to have, given
// enough threads and iterations. What is only possible is not reported.

#ifndef LOOPSMITH_ASSIST_LEGALITY_RACES_H
#define LOOPSMITH_ASSIST_LEGALITY_RACES_H

#include "assist/legality/Region.h"

namespace loopsmith::assist {

struct Race {
  enum Kind {
    MissingPrivate,
    MissingReduction,
    CarriedDependence,
    WrongNoWait
  } Is;
  static constexpr const char *RuleNames[] = {
      "missing-private", "missing-reduction", "carried-dependence",
      "wrong-nowait"};
  /// Of the directive.
  unsigned Line = 0;
  /// The accesses that race, and what to do about it.
  std::string Cause, Remedy;
};

std::vector<Race> findRaces(const Region &Source);

} // namespace loopsmith::assist

#endif

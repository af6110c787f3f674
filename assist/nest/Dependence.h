// Dependences: two accesses to one element, at least one of them a write.

#ifndef LOOPSMITH_ASSIST_NEST_DEPENDENCE_H
#define LOOPSMITH_ASSIST_NEST_DEPENDENCE_H

#include "assist/nest/Sites.h"

namespace loopsmith::assist {

/// Which pairs of iterations to look at. Loops are named by their depth, and
/// must stand around both accesses.
struct IterationPairs {
  /// The two are in the same iteration of this many outer loops.
  unsigned SameLoops = 0;
  /// Loops nested in this order run the first access earlier.
  std::vector<unsigned> Earlier;
  /// Loops nested in this order run the first access later.
  std::vector<unsigned> Later;
  /// The two are in the same iteration of these loops too.
  std::vector<unsigned> Same = {};
  /// Updates that could be made in any order count too.
  bool Strict = false;
};

/// Describes a dependence of \p Second on \p First, if one cannot be ruled out.
/// Ruling it out may add to the version's guard.
std::optional<std::string> findDependence(Version &In, const Site &First,
                                          const Site &Second,
                                          const IterationPairs &Pairs);

/// Fails if the elements at or below \p Top are too many to compare in pairs.
Error requireFewPairs(const Node &Top);

} // namespace loopsmith::assist

#endif

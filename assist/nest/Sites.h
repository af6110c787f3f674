// Where in the iteration space each node and access of a version runs.

#ifndef LOOPSMITH_ASSIST_NEST_SITES_H
#define LOOPSMITH_ASSIST_NEST_SITES_H

#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// The iterations in which something may run. Values that the version's guard
/// fixes are already substituted.
struct Domain {
  /// Outermost first.
  std::vector<LoopControl> Loops;
  std::vector<Polynomial> Holds;

  void constrain(IntegerSystem &System, IntegerSystem::Iteration In) const;
};

struct Site {
  Access What;
  Domain Where;
};

/// Visits each node at or below \p Top, and each of their blocks.
void forEachDomain(
    const Version &In, const Node &Top,
    llvm::function_ref<void(const Node &, const Domain &)> VisitNode,
    llvm::function_ref<void(const Block &, const Domain &)> VisitBlock = {});

/// The accesses at or below \p Top.
std::vector<Site> sitesOf(const Version &In, const Node &Top);

/// Where \p Inner runs.
Domain domainOf(const Version &In, const Node &Inner);

} // namespace loopsmith::assist

#endif

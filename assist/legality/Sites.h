// Where in the iteration space each node and access of a region runs.

#ifndef LOOPSMITH_ASSIST_LEGALITY_SITES_H
#define LOOPSMITH_ASSIST_LEGALITY_SITES_H

#include "assist/legality/Proof.h"

namespace loopsmith::assist {

/// The iterations in which something may run. Values that the guard fixes are
/// already substituted.
struct Domain {
  /// Outermost first.
  std::vector<LoopBounds> Loops;
  std::vector<Polynomial> Holds;

  void constrain(IntegerSystem &System, IntegerSystem::Iteration In) const;
};

/// Its domain has the access's own loops too.
struct Site {
  Access What;
  Domain Where;
  /// Null if the access belongs to no node.
  const Node *Owner = nullptr;
};

/// Visits each node at or below \p Top, and each of their blocks.
void forEachDomain(
    const Proof &In, const Node &Top,
    llvm::function_ref<void(const Node &, const Domain &)> VisitNode,
    llvm::function_ref<void(const NodeBlock &, const Domain &)> VisitBlock =
        {});
/// The accesses at or below \p Top, and those in the body of \p Loop.
std::vector<Site> sitesOf(const Proof &In, const Node &Top);
std::vector<Site> sitesInBody(const Proof &In, const Node &Loop);
/// Where \p Inner runs.
Domain domainOf(const Proof &In, const Node &Inner);
/// How many loops with counters stand around \p Inner.
unsigned depthOf(const Node &Inner);

} // namespace loopsmith::assist

#endif

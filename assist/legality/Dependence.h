// Dependences: two accesses to one element, at least one of them a write.

#ifndef LOOPSMITH_ASSIST_LEGALITY_DEPENDENCE_H
#define LOOPSMITH_ASSIST_LEGALITY_DEPENDENCE_H

#include "assist/legality/Sites.h"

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
  /// If not 0, the two are fewer than this many iterations of the first Earlier
  /// loop apart.
  int64_t Within = 0;
  /// The relation is going to be measured, so the guard keeps the tests that it
  /// rests on.
  bool KeepsTests = false;
};

struct Dependence {
  Access First, Second;
  /// The pairs of iterations in which the two may meet.
  IntegerSystem Relation;
  /// Those of IterationPairs::Earlier.
  std::vector<SymbolId> Counters;
  /// If not, it only could not be ruled out.
  bool Exact = false;
  /// It exists only if a subscript leaves its dimension.
  bool Walks = false;

  /// A sentence, with an example of the two iterations.
  std::string describe(const Region &Source) const;
};

/// A quick proof that two accesses never meet. Bodies that spell out small
/// matrices have thousands of such pairs.
bool differInConstants(const Access &A, const Access &B);

/// A dependence of \p Second on \p First, if one cannot be ruled out. Ruling it
/// out may add to the guard.
std::optional<Dependence> findDependence(Proof &In, const Site &First,
                                         const Site &Second,
                                         const IterationPairs &Pairs);
/// The first between any of \p Earlier and any of \p Later.
std::optional<Dependence> findDependence(Proof &In, ArrayRef<Site> Earlier,
                                         ArrayRef<Site> Later,
                                         const IterationPairs &Pairs);

/// The most by which \p InFirst exceeds \p InSecond where the two accesses
/// meet. It is LONG_MIN if they never do, and LONG_MAX if there is no bound.
long greatestExcess(Proof &In, const Site &First, const Site &Second,
                    const IterationPairs &Pairs, const Polynomial &InFirst,
                    const Polynomial &InSecond);

/// Fails if the elements at or below \p Top are too many to compare in pairs.
Error requireFewPairs(const Node &Top);

} // namespace loopsmith::assist

#endif

// One form of a region, and the conditions that proofs about it have needed so
// far. The checks take a Proof: they can add to its guard, but cannot change
// its code.

#ifndef LOOPSMITH_ASSIST_LEGALITY_PROOF_H
#define LOOPSMITH_ASSIST_LEGALITY_PROOF_H

#include "assist/legality/Guard.h"

namespace loopsmith::assist {

/// What may be done without proof.
struct Leniency {
  /// Sums and products may be formed in another order.
  bool Reassociate = false;
  /// Doubts are what can be neither proved nor disproved. Everything takes in
  /// the dependences that are certain.
  enum { Nothing, Doubts, Everything } Ignores = Nothing;
};

class Proof {
public:
  /// For the region as it was written.
  explicit Proof(const Region &Source)
      : Source(&Source), When(Source), Known(Source.sharedOriginal()) {}

  /// Its nodes stay valid until the step that is under way has ended.
  const Analysis &analysis() const;
  const Node &top() const { return analysis().Top; }
  /// The statements, as a Scope.
  const Stmt &code() const { return Edited ? *Edited : *Known->Tree; }

  /// Whether code after \p Loop may read the last value of its counter.
  bool isCounterLive(const Node &Loop) const;
  /// Whether every use of the variable can be spelled anew, and nothing but
  /// those can see it.
  bool isRenamable(StorageId Id) const;

  const Region *Source;
  Guard When;
  /// For the step that is under way.
  Leniency Allows;
  /// The live counters get their last values from a copy of the original heads.
  bool RestoresCounters = false;
  /// The guard may test that an index array is in rising order. Many are not,
  /// so this is the last resort.
  bool TestsIndexOrder = false;
  /// The user vouches that different names are different memory.
  bool AssumesNoAlias = false;

protected:
  /// Null unless the code has changed since it was analysed.
  mutable std::shared_ptr<Stmt> Edited;
  mutable std::shared_ptr<const Analysis> Known;
  mutable std::vector<std::shared_ptr<const Analysis>> Earlier;
};

} // namespace loopsmith::assist

#endif

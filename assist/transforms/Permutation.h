// Changes the order in which loops are nested. Interchange and tiling share it.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_PERMUTATION_H
#define LOOPSMITH_ASSIST_TRANSFORMS_PERMUTATION_H

#include "assist/transforms/Limits.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

class Permutation : public Transformation {
public:
  Error check(Proof &In, const Node &Outer) override;
  void apply(Version &In, const Node &Outer) override;

protected:
  /// Gets ready to nest the loops from \p Outer down to \p Inner in \p Order,
  /// which lists the old depth for each new one. Statements between them get
  /// loops of their own. Leaves \p Outer at the first loop that moves.
  Error choose(Version &In, Path &Outer, Path Inner,
               std::vector<unsigned> Order);

private:
  size_t levelsNeeded(const std::set<SymbolId> &Mentions,
                      ArrayRef<Access> Accesses) const;

  std::vector<unsigned> NewOrder;
  Band Loops;
  std::vector<LoopBounds> Limits;
  /// For each new depth.
  std::vector<std::vector<const Node *>> Preparations;
};

} // namespace loopsmith::assist

#endif

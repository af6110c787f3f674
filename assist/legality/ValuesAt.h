// What the integers of a region hold at one of its statements, for a
// transformation that asks about expressions of its own making.

#ifndef LOOPSMITH_ASSIST_LEGALITY_VALUESAT_H
#define LOOPSMITH_ASSIST_LEGALITY_VALUESAT_H

#include "assist/legality/Proof.h"
#include "assist/legality/ValueModel.h"

namespace loopsmith::assist {

class ValuesAt {
  std::set<SymbolId> Used;

public:
  /// At the start of the first block of \p Outer.
  ValuesAt(const Region &Source, const Node &Outer);

  /// Moves on past \p Code.
  void pass(const Stmt &Code);

  ValueModel Model;

private:
  void enter(const Node &Outer, const Node *UpTo);
  void define(const ExprPtr &Code);
};

} // namespace loopsmith::assist

#endif

// What the tests of `if` statements and loops say about integers.

#ifndef LOOPSMITH_ASSIST_C_CONDITIONS_H
#define LOOPSMITH_ASSIST_C_CONDITIONS_H

#include "assist/c/CountedLoop.h"
#include "assist/c/ValueModel.h"

namespace loopsmith::assist {

/// All of Holds are non-negative, provided that all of Assumes are.
struct Facts {
  std::vector<Polynomial> Holds, Assumes;
  /// They say all that the test does.
  bool Complete = true;
};

Facts factsOf(ValueModel &Model, const clang::Expr &Test, bool Outcome);

Condition conditionOf(ValueModel &Model, const clang::Expr &Test);

/// Fills in the limits of \p Loop, whose counter is bound in \p Model.
void setLimits(ValueModel &Model, const clang::ForStmt &For,
               const CountedLoop &Counted,
               const std::optional<IntegerValue> &Start, Node &Loop);

} // namespace loopsmith::assist

#endif

// Gives a counter to loops that step a variable in some other way, and writes
// the other variables that move with it as definitions:
//
//   for (p = a; p != end; ++p) *q++ = *p;
//   for (long p_index = 0; p_index != end - a; p_index++) {
//     p = a + p_index;  q = q_first + p_index;  *q = *p; }
//
// The analyses then see the long form. Where no transformation has touched it,
// the short one is printed.

#ifndef LOOPSMITH_ASSIST_LEGALITY_INDUCTIONS_H
#define LOOPSMITH_ASSIST_LEGALITY_INDUCTIONS_H

#include "assist/legality/Region.h"

namespace loopsmith::assist {

/// \p Tree is a Scope with the statements of \p Source, which has not started
/// yet. It may get a prologue.
void countLoops(Region &Source, Stmt &Tree);

/// Whether \p Value is the same in each iteration, for all that \p Loop does.
bool isSteadyIn(const Stmt &Loop, const Expr &Value);
/// \p Like, under \p Name or a longer one that the procedure does not have.
VariablePtr freshLocal(const Region &Source, Variable Like, std::string Name);

} // namespace loopsmith::assist

#endif

// A counter that is declared inside a region, apart from its loops, would tie
// those loops to the declaration.

#ifndef LOOPSMITH_ASSIST_C_OWNCOUNTERS_H
#define LOOPSMITH_ASSIST_C_OWNCOUNTERS_H

#include "assist/legality/Dialect.h"
#include "assist/program/Stmt.h"

namespace loopsmith::assist {

/// Moves such declarations into the heads of the loops.
void declareCountersInHeads(Stmt &Tree, const Dialect &Language);

} // namespace loopsmith::assist

#endif

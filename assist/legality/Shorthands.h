// A loop that was given a counter for the analyses is printed as it was
// written, unless a transformation has touched its long form.

#ifndef LOOPSMITH_ASSIST_LEGALITY_SHORTHANDS_H
#define LOOPSMITH_ASSIST_LEGALITY_SHORTHANDS_H

#include "assist/program/Stmt.h"

namespace loopsmith::assist {

void restoreShorthands(Stmt &Tree);

} // namespace loopsmith::assist

#endif

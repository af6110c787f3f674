// Moving code could change which of two variables a name means.

#ifndef LOOPSMITH_ASSIST_LEGALITY_SHADOWING_H
#define LOOPSMITH_ASSIST_LEGALITY_SHADOWING_H

#include "assist/legality/Region.h"

namespace loopsmith::assist {

/// One for each variable of \p Tree that hides another which \p Tree uses.
std::vector<Hazard> findShadowing(const Region &Source, const Stmt &Tree);

} // namespace loopsmith::assist

#endif

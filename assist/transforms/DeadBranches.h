// Drops the arms of branches that a version can never take.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_DEADBRANCHES_H
#define LOOPSMITH_ASSIST_TRANSFORMS_DEADBRANCHES_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// \p Steady are the symbols that are proved to keep their values, apart from
/// those that the guard fixes.
void dropDeadBranches(Version &In, const std::set<SymbolId> &Steady);

} // namespace loopsmith::assist

#endif

// Changes the order in which loops are nested.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_REORDERING_H
#define LOOPSMITH_ASSIST_TRANSFORMS_REORDERING_H

#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// Loops, each in the body of the one before.
using Band = std::vector<Node *>;

/// \p NewOrder lists, for each new depth, the loop's index in \p Loops. It must
/// differ from the present order.
Error reorderLoops(Version &In, Band Loops, std::vector<unsigned> NewOrder);

} // namespace loopsmith::assist

#endif

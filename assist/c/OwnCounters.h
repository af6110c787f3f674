// Older C declares a loop's variable at the top of the block around the loop:
//
//   for (i = 0; i < n; i++) { int j; for (j = 0; j < n; j++) ... }
//
// That would hold the inner loop in its place, so the head gets the
// declaration. Before C99 no head may have one, so it moves back out at the
// end.

#ifndef LOOPSMITH_ASSIST_C_OWNCOUNTERS_H
#define LOOPSMITH_ASSIST_C_OWNCOUNTERS_H

#include "assist/c/FileText.h"

namespace loopsmith::assist {

/// Does so for each declaration in \p Whole that has nothing but such
/// variables.
void declareCountersInHeads(Nest &Model, const FileText &File, Span Whole);

/// Puts the outermost loop that declares its variable in a block that does.
void declareCountersInBlocks(const Nest &Model, Node &Top);

} // namespace loopsmith::assist

#endif

// Local arrays that each iteration of a loop fills before it reads them.

#ifndef LOOPSMITH_ASSIST_LEGALITY_SCRATCHARRAYS_H
#define LOOPSMITH_ASSIST_LEGALITY_SCRATCHARRAYS_H

#include "assist/legality/Sites.h"

namespace loopsmith::assist {

/// Whether every element of \p Array that an iteration of \p Loop reads was
/// written earlier in that iteration, and no other code reads what the loop
/// leaves.
bool isScratchArray(const Proof &In, const Node &Loop, StorageId Array);
/// The same for any local variable, with what called procedures are sure to do
/// with it.
bool isScratchThroughCalls(const Proof &In, const Node &Loop, StorageId Id);
/// Whether the region writes each element of \p Id before it reads it.
bool isWrittenFirst(const Proof &In, StorageId Id);
/// The first of those two, for any memory.
bool isFilledBeforeRead(const Proof &In, const Node &Loop, StorageId Array);
/// The same, and each iteration of \p Outer, which is \p Loop or around it,
/// writes the same elements. So what the last one leaves does not depend on the
/// others.
bool isRefilled(const Proof &In, const Node &Outer, const Node &Loop,
                StorageId Array);
/// Whether each read among \p Sites, which are those of one array in \p Loop,
/// follows a write of its element in that or an earlier iteration.
bool isFilledInLoop(const Proof &In, const Node &Loop, ArrayRef<Site> Sites);
/// Whether no other code reads what \p Loop leaves in \p Array, which may be
/// memory that the procedure allocates.
bool isUnreadAfter(const Proof &In, const Node &Loop, StorageId Array);

} // namespace loopsmith::assist

#endif

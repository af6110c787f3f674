// Memory that a procedure allocates for itself, and reaches through one pointer
// only.

#ifndef LOOPSMITH_ASSIST_LEGALITY_OWNMEMORY_H
#define LOOPSMITH_ASSIST_LEGALITY_OWNMEMORY_H

#include "assist/legality/Proof.h"

namespace loopsmith::assist {

/// Whether the code of \p In uses the pointer to \p Array only for elements
/// that the analysis has recorded.
bool isOnlySubscripted(const Proof &In, StorageId Array);
/// The same within \p Top, for any pointer or array variable. So no callee uses
/// the array, and its address goes nowhere.
bool isReachedBySubscripts(const Proof &In, const Node &Top, StorageId Array);
/// Whether the rest of the procedure does no more with that pointer than to
/// allocate its memory, test it, store to its elements and free it.
bool isReadOnlyByRegion(const Region &Source, StorageId Array);

} // namespace loopsmith::assist

#endif

// Variables whose value stays within one iteration, and so order no two.

#ifndef LOOPSMITH_ASSIST_LEGALITY_SCALARS_H
#define LOOPSMITH_ASSIST_LEGALITY_SCALARS_H

#include "assist/legality/Proof.h"

namespace loopsmith::assist {

/// Whether any access at or below \p Top is to \p Target and passes \p Test.
bool accesses(const Node &Top, StorageId Target,
              llvm::function_ref<bool(const Access &)> Test = {});
/// Whether a node at or below \p Top writes or declares \p Target.
bool writes(const Node &Top, StorageId Target);
/// Whether \p Statement itself declares a variable, and whether anything at or
/// below \p Top declares \p Target.
bool declares(const Node &Statement);
bool declares(const Node &Top, StorageId Target);
/// Whether \p Top may read the value that \p Variable had before it.
bool readsIncomingValue(const Node &Top, StorageId Variable);
/// Whether \p Top, if it runs to its end, is sure to replace all of \p
/// Variable.
bool overwrites(const Node &Top, StorageId Variable);
/// Whether each iteration of \p Loop has \p Variable to itself: the body
/// declares it, or sets what it reads and no later code sees the value.
bool isPrivate(const Proof &In, const Node &Loop, StorageId Variable);
/// The variables that \p Loop writes and that are private to it.
std::set<StorageId> privateTo(const Proof &In, const Node &Loop);

} // namespace loopsmith::assist

#endif

// Variables whose value stays within one iteration, and so order no two.

#ifndef LOOPSMITH_ASSIST_NEST_SCALARS_H
#define LOOPSMITH_ASSIST_NEST_SCALARS_H

#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// Whether any access at or below \p Top is to \p Target and passes \p Test.
bool accesses(const Node &Top, StorageId Target,
              llvm::function_ref<bool(const Access &)> Test = {});

/// Whether a node at or below \p Top writes or declares \p Target.
bool writes(const Node &Top, StorageId Target);
/// Whether \p Statement itself declares a variable.
bool declares(const Node &Statement);

/// Whether \p Top may read the value that \p Variable had before it.
bool readsIncomingValue(const Node &Top, StorageId Variable);

/// Whether each iteration of \p Loop has \p Variable to itself: the body
/// declares it, or sets it before any read and no later code sees the value.
bool isPrivate(const Version &In, const Node &Loop, StorageId Variable);

} // namespace loopsmith::assist

#endif

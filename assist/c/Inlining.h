// inline: attributes that make GCC and Clang inline the calls of a statement.

#ifndef LOOPSMITH_ASSIST_C_INLINING_H
#define LOOPSMITH_ASSIST_C_INLINING_H

#include "assist/c/Catalogue.h"

namespace loopsmith::assist {

/// As SourceUnit::inlineCalls().
Expected<InlineChanges> markForInlining(const Catalogue &Unit,
                                        const SourcePosition &Where,
                                        ArrayRef<std::string> Callees);

} // namespace loopsmith::assist

#endif

// Turns round the loops that a transposition has left running against the
// layout.

#ifndef LOOPSMITH_ASSIST_REWRITE_REORIENTATION_H
#define LOOPSMITH_ASSIST_REWRITE_REORIENTATION_H

#include "assist/transforms/RewriteUnit.h"

namespace loopsmith::assist {

/// Adds an interchange to \p Requests for each such nest among the loops that
/// \p IsChanged, unless it has a request already. One that is illegal becomes a
/// warning.
void reorientLoops(const SourceUnit &Unit,
                   llvm::function_ref<bool(const SourceLoop &)> IsChanged,
                   std::vector<Request> &Requests,
                   std::vector<Diagnostic> &Warnings);

} // namespace loopsmith::assist

#endif

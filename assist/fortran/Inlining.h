// Has the compiler inline calls, or inlines them in the source.

#ifndef LOOPSMITH_ASSIST_FORTRAN_INLINING_H
#define LOOPSMITH_ASSIST_FORTRAN_INLINING_H

#include "assist/fortran/Lowering.h"

namespace loopsmith::assist::fortran {

/// As SourceUnit::inlineCalls().
Expected<InlineChanges>
markForInlining(const FileContext &Around,
                const std::deque<Subprogram> &Procedures,
                const SourcePosition &Where, ArrayRef<std::string> Callees);

} // namespace loopsmith::assist::fortran

#endif

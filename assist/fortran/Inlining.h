// Has the compiler inline calls.

#ifndef LOOPSMITH_ASSIST_FORTRAN_INLINING_H
#define LOOPSMITH_ASSIST_FORTRAN_INLINING_H

#include "assist/fortran/Reading.h"

namespace loopsmith::assist::fortran {

/// As SourceUnit::inlineCalls().
Expected<InlineChanges> markForInlining(const ParsedFile &File,
                                        const SourcePosition &Where,
                                        ArrayRef<std::string> Callees);

} // namespace loopsmith::assist::fortran

#endif

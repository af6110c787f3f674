// What the OpenMP, OpenACC and vector directives around a nest mean for it.

#ifndef LOOPSMITH_ASSIST_FORTRAN_OUTERDIRECTIVES_H
#define LOOPSMITH_ASSIST_FORTRAN_OUTERDIRECTIVES_H

#include "assist/fortran/Reading.h"

namespace loopsmith::assist::fortran {

/// Those that may stand directly before the statement on the line \p Number.
std::vector<const ParallelDirective *> directivesAbove(const ParsedFile &File,
                                                       unsigned Number);

/// Whether a compiler's own directive may tell it to vectorize the DO
/// construct.
bool hasVectorHint(const ParsedFile &File, const Tree &Loop);
/// The same for any directive.
bool isMarkedForVectors(const ParsedFile &File, const Tree &Loop);

/// Whether a compiler's directive lets no sum be reordered.
bool keepsSums(StringRef Hint);

} // namespace loopsmith::assist::fortran

#endif

// The comments between and beside statements.

#ifndef LOOPSMITH_ASSIST_FORTRAN_TRIVIA_H
#define LOOPSMITH_ASSIST_FORTRAN_TRIVIA_H

#include "assist/fortran/SourceLines.h"

namespace loopsmith::assist::fortran {

/// Those of \p Lines, as a line break and then whole lines. A statement takes
/// the lines from \p Statement on; the remark on its last line is left out.
std::string commentsIn(const SourceLines &Source, LineRange Lines,
                       unsigned Statement);

} // namespace loopsmith::assist::fortran

#endif

// The INCLUDE and `#include` lines of a file.

#ifndef LOOPSMITH_ASSIST_FORTRAN_INCLUSIONS_H
#define LOOPSMITH_ASSIST_FORTRAN_INCLUSIONS_H

#include "assist/fortran/Reading.h"

namespace loopsmith::assist::fortran {

/// As SourceUnit::inclusions().
std::vector<Inclusion> findInclusions(const ParsedFile &File);

} // namespace loopsmith::assist::fortran

#endif

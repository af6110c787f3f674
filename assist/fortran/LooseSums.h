// Where the source lets the compiler reorder floating-point operations.

#ifndef LOOPSMITH_ASSIST_FORTRAN_LOOSESUMS_H
#define LOOPSMITH_ASSIST_FORTRAN_LOOSESUMS_H

#include "assist/fortran/Reading.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist::fortran {

/// Whether a directive lets the compiler reorder a sum or product of the DO
/// construct \p Loop.
bool hasLooseSum(const ParsedFile &File, const Tree &Loop);

LooseRounding findLooseRounding(const ParsedFile &File);

} // namespace loopsmith::assist::fortran

#endif

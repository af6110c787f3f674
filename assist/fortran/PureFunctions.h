// Finds the functions whose calls may run in any order. PURE does not tell:
// such a function may still read a module's variables.

#ifndef LOOPSMITH_ASSIST_FORTRAN_PUREFUNCTIONS_H
#define LOOPSMITH_ASSIST_FORTRAN_PUREFUNCTIONS_H

#include "assist/fortran/Reading.h"

namespace loopsmith::assist::fortran {

/// Sets Entity::SelfContained for the functions and statement functions that
/// \p File defines.
void markPureFunctions(ParsedFile &File);

} // namespace loopsmith::assist::fortran

#endif

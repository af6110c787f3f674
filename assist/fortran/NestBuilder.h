// Converts Fortran statements into the nodes of a nest.

#ifndef LOOPSMITH_ASSIST_FORTRAN_NESTBUILDER_H
#define LOOPSMITH_ASSIST_FORTRAN_NESTBUILDER_H

#include "assist/fortran/Dialect.h"
#include "assist/fortran/Effects.h"

namespace loopsmith::assist::fortran {

/// The root of the nest. Its statements must be in the file, and take all of
/// \p Lines.
Node buildNodes(EffectState &State, const Dialect &Style, LineRange Lines);

} // namespace loopsmith::assist::fortran

#endif

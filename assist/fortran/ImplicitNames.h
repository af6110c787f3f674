// gfortran takes an implicitly typed variable for a BLOCK's own if that is
// where it is first assigned, so the value is lost at END BLOCK. A new BLOCK
// therefore needs a mention of such variables before it.

#ifndef LOOPSMITH_ASSIST_FORTRAN_IMPLICITNAMES_H
#define LOOPSMITH_ASSIST_FORTRAN_IMPLICITNAMES_H

#include "assist/fortran/Values.h"

namespace loopsmith::assist::fortran {

/// Those that the nest assigns and later code may read. With \p All, those that
/// it does not read too, since later nests rely on plain assignments.
std::vector<std::string> findImplicitResults(const NestContext &Context,
                                             bool All);

} // namespace loopsmith::assist::fortran

#endif

// A nest read from Fortran, with what is needed to write it back.

#ifndef LOOPSMITH_ASSIST_FORTRAN_FORTRANNEST_H
#define LOOPSMITH_ASSIST_FORTRAN_FORTRANNEST_H

#include "assist/fortran/Values.h"

namespace loopsmith::assist::fortran {

/// The context's file must outlive the nest. Its MPI calls go to \p Calls.
Expected<std::unique_ptr<SourceNest>> readNest(const NestContext &Context,
                                               Exchange *Calls = nullptr);

} // namespace loopsmith::assist::fortran

#endif

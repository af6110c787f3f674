// Reads a region together with its place in the file.

#ifndef LOOPSMITH_ASSIST_FORTRAN_SURROUNDINGS_H
#define LOOPSMITH_ASSIST_FORTRAN_SURROUNDINGS_H

#include "assist/fortran/Lowering.h"
#include "assist/legality/Version.h"

namespace loopsmith::assist::fortran {

/// \p Parents are the constructs around \p Statements, outermost first. With \p
/// IsExchange, new code may call MPI.
Expected<std::unique_ptr<SourceRegion>>
readRegion(const FortranProcedure &Owner, ArrayRef<const Tree *> Statements,
           ArrayRef<const Tree *> Parents, bool IsExchange,
           bool WithTeam = false);

} // namespace loopsmith::assist::fortran

#endif

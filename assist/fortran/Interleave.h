// interleave(u,v): makes arrays of one shape the components of one array of a
// derived type, so that `u(i,j)` becomes `u_v(i,j)%u`.

#ifndef LOOPSMITH_ASSIST_FORTRAN_INTERLEAVE_H
#define LOOPSMITH_ASSIST_FORTRAN_INTERLEAVE_H

#include "assist/fortran/Reading.h"

namespace loopsmith::assist::fortran {

/// As SourceUnit::findArrays().
Expected<Interleaving> findInterleaving(const ParsedFile &File,
                                        const SourcePosition &Where,
                                        ArrayRef<std::string> Names,
                                        StringRef Joined);

/// As SourceUnit::interleave().
Expected<std::vector<Edit>> interleaveArrays(const ParsedFile &File,
                                             const Interleaving &Group);

} // namespace loopsmith::assist::fortran

#endif

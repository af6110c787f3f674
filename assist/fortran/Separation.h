// Turns an array of a derived type into one object with an array for each
// component:
//
//   type(atom) :: p(n);  p(i)%x
//   type(p_arrays) :: p;  p%x(i)

#ifndef LOOPSMITH_ASSIST_FORTRAN_SEPARATION_H
#define LOOPSMITH_ASSIST_FORTRAN_SEPARATION_H

#include "assist/fortran/ArrayMentions.h"

namespace loopsmith::assist::fortran {

/// For the array \p Name that is declared at \p Where.
Expected<Interleaving> findRecords(const ParsedFile &File,
                                   const SourcePosition &Where, StringRef Name);
Expected<std::vector<Edit>> separateRecords(const ParsedFile &File,
                                            const Interleaving &Group);

} // namespace loopsmith::assist::fortran

#endif

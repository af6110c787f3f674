// Proves that the subscripts of an array stay inside their dimensions.

#ifndef LOOPSMITH_ASSIST_FORTRAN_SUBSCRIPTPROOF_H
#define LOOPSMITH_ASSIST_FORTRAN_SUBSCRIPTPROOF_H

#include "assist/fortran/ArrayMentions.h"

namespace loopsmith::assist::fortran {

/// Sets the Walks, Premises and Redefines of \p Into. \p Mentions are all those
/// of one array.
void proveSubscripts(const ParsedFile &File, ArrayRef<Mention> Mentions,
                     ArrayLayout &Into);

} // namespace loopsmith::assist::fortran

#endif

// Lengthens the first dimension of an array, whose uses allow any layout.

#ifndef LOOPSMITH_ASSIST_FORTRAN_PADDING_H
#define LOOPSMITH_ASSIST_FORTRAN_PADDING_H

#include "assist/fortran/ArrayMentions.h"

namespace loopsmith::assist::fortran {

/// Adds the edit for \p At if it gives the extent. Fails if it can see the
/// extent.
Error addPadding(const SourceLines &Source, const Mention &At,
                 unsigned Elements, EditsByFile &Into);

} // namespace loopsmith::assist::fortran

#endif

// Finds every place that shows the order of an array's dimensions.

#ifndef LOOPSMITH_ASSIST_FORTRAN_ARRAYUSES_H
#define LOOPSMITH_ASSIST_FORTRAN_ARRAYUSES_H

#include "assist/fortran/Reading.h"

namespace loopsmith::assist::fortran {

/// As SourceUnit::layoutOf().
Expected<ArrayLayout> findArrayUses(const ParsedFile &File,
                                    const SourcePosition &Where, StringRef Name,
                                    unsigned Padding);

} // namespace loopsmith::assist::fortran

#endif

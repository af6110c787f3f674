// Finds every place that shows the order of an array's dimensions.

#ifndef LOOPSMITH_ASSIST_C_ARRAYUSES_H
#define LOOPSMITH_ASSIST_C_ARRAYUSES_H

#include "assist/c/Catalogue.h"

namespace loopsmith::assist {

/// As SourceUnit::layoutOf().
Expected<ArrayLayout> findArrayUses(const Catalogue &Unit,
                                    const SourcePosition &Where,
                                    StringRef Name);

} // namespace loopsmith::assist

#endif

// Finds every place that shows the order of an array's dimensions.

#ifndef LOOPSMITH_ASSIST_C_ARRAYUSES_H
#define LOOPSMITH_ASSIST_C_ARRAYUSES_H

#include "assist/c/Catalogue.h"

namespace loopsmith::assist {

/// As SourceUnit::layoutOf().
Expected<ArrayLayout> findArrayUses(const Catalogue &Unit,
                                    const SourcePosition &Where, StringRef Name,
                                    unsigned Padding);

/// For the one array of records that is declared at \p Where with this name.
Expected<Interleaving> findRecords(const Catalogue &Unit,
                                   const SourcePosition &Where, StringRef Name);
/// Makes it a record of arrays.
Expected<std::vector<Edit>> separateRecords(const Catalogue &Unit,
                                            StringRef Name);

} // namespace loopsmith::assist

#endif

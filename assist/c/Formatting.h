// Lays out the lines that a rewrite adds as the project's .clang-format asks,
// or else as the file has its own. No other line changes.

#ifndef LOOPSMITH_ASSIST_C_FORMATTING_H
#define LOOPSMITH_ASSIST_C_FORMATTING_H

#include "assist/c/CRegion.h"

namespace loopsmith::assist {

/// Changes only white space, and only in the texts of \p Edits.
void formatEdits(const CRegion &Placed, std::vector<Edit> &Edits);

} // namespace loopsmith::assist

#endif

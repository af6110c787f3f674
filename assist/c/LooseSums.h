// Where the source lets the compiler reorder floating-point operations.

#ifndef LOOPSMITH_ASSIST_C_LOOSESUMS_H
#define LOOPSMITH_ASSIST_C_LOOSESUMS_H

#include "assist/c/Catalogue.h"

namespace loopsmith::assist {

/// Whether a pragma lets the compiler reorder a sum or product of \p Loop.
bool hasLooseSum(const FileText &File, const clang::Stmt &Loop);

LooseRounding findLooseRounding(const Catalogue &Unit);

} // namespace loopsmith::assist

#endif

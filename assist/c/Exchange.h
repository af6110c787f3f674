// Finds the statements that a call of MPI could overlap.

#ifndef LOOPSMITH_ASSIST_C_EXCHANGE_H
#define LOOPSMITH_ASSIST_C_EXCHANGE_H

#include "assist/c/Catalogue.h"

namespace loopsmith::assist {

/// From the one that starts at \p Where, which goes to \p First. Empty if none
/// does.
std::vector<const clang::Stmt *> findExchange(const Catalogue &Unit,
                                              const SourcePosition &Where,
                                              CodeInTree &First);

} // namespace loopsmith::assist

#endif

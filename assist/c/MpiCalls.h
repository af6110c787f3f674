// Reads the blocking point-to-point calls of MPI.

#ifndef LOOPSMITH_ASSIST_C_MPICALLS_H
#define LOOPSMITH_ASSIST_C_MPICALLS_H

#include "assist/c/Catalogue.h"
#include "assist/c/ValueModel.h"
#include "assist/nest/Messages.h"

namespace loopsmith::assist {

/// The statements of a block from the one at \p Where on, as far as messages
/// could overlap them or their declarations reach. \p First says where they
/// are.
std::vector<const clang::Stmt *> findExchange(const Catalogue &Unit,
                                              const SourcePosition &Where,
                                              CodeInTree &First);

/// Adds the calls of the nest that \p Model has read.
void readMessages(const NestContext &Context, ValueModel &Model,
                  Exchange &Into);

} // namespace loopsmith::assist

#endif

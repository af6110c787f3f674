// Proves that the subscripts of an array stay inside their dimensions.

#ifndef LOOPSMITH_ASSIST_C_SUBSCRIPTPROOF_H
#define LOOPSMITH_ASSIST_C_SUBSCRIPTPROOF_H

#include "assist/c/Catalogue.h"
#include "assist/c/Variables.h"

namespace loopsmith::assist {

/// The expressions `row[subscript]` of \p Body, for rows of \p Array, whose
/// subscript is proved to stay in the row.
std::set<const clang::Stmt *> proveSubscripts(const Catalogue &Unit,
                                              const clang::Stmt &Body,
                                              const clang::VarDecl &Array);

} // namespace loopsmith::assist

#endif

// Prints statements as they were written, at a new indentation.

#ifndef LOOPSMITH_ASSIST_C_STMTPRINTER_H
#define LOOPSMITH_ASSIST_C_STMTPRINTER_H

#include "assist/c/CDialect.h"
#include "assist/c/Layout.h"

namespace loopsmith::assist {

/// The statements of \p Top, a Scope, as whole lines. The last has no line
/// ending.
std::string printStatements(Stmt Top, int Indent, const CDialect &Language,
                            const Layout &Style);

} // namespace loopsmith::assist

#endif

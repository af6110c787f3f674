// Prints statements as they were written, at a new indentation.

#ifndef LOOPSMITH_ASSIST_FORTRAN_STMTPRINTER_H
#define LOOPSMITH_ASSIST_FORTRAN_STMTPRINTER_H

#include "assist/fortran/FortranDialect.h"

namespace loopsmith::assist::fortran {

void printStatements(ArrayRef<Stmt> Statements, int Indent,
                     const FortranDialect &Language, Writer &Out);

} // namespace loopsmith::assist::fortran

#endif

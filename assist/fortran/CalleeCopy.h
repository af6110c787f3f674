// The declarations and statements of a procedure, respelled for a caller.

#ifndef LOOPSMITH_ASSIST_FORTRAN_CALLEECOPY_H
#define LOOPSMITH_ASSIST_FORTRAN_CALLEECOPY_H

#include "assist/fortran/InlineExpansion.h"

namespace loopsmith::assist::fortran {

/// Fills in \p Made for \p Call, a CallStmt or a FunctionReference. Returns why
/// that cannot be done, to follow the name of the callee; or nothing. The new
/// names are none of \p Taken, and are added to it.
std::string copyCallee(const FortranProcedure &Callee, const Tree &Call,
                       const Subprogram &Caller, std::set<std::string> &Taken,
                       ExpandedCall &Made);

} // namespace loopsmith::assist::fortran

#endif

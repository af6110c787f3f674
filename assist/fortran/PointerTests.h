// Writes the run-time test that pointers and targets do not overlap.

#ifndef LOOPSMITH_ASSIST_FORTRAN_POINTERTESTS_H
#define LOOPSMITH_ASSIST_FORTRAN_POINTERTESTS_H

#include "assist/fortran/Writer.h"
#include "assist/legality/Guard.h"
#include "assist/legality/Region.h"

namespace loopsmith::assist::fortran {

/// Statements that clear the variable \p Outcome unless the ranges of \p When
/// are disjoint. They ask nothing once it is clear.
void writeOverlapTests(const Region &Source, const Guard &When,
                       const std::string &Outcome, const Manner &Style,
                       int Indent, int Unit, Writer &Out);

/// Whether those statements hide a variable of this lower-case name.
bool isNameOfOverlapTests(StringRef Name);

} // namespace loopsmith::assist::fortran

#endif

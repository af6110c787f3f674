// Makes sure that new text means what it is written for, although the user's
// names and macros are in force there.

#ifndef LOOPSMITH_ASSIST_FORTRAN_SHADOWING_H
#define LOOPSMITH_ASSIST_FORTRAN_SHADOWING_H

#include "assist/fortran/Subprogram.h"
#include "assist/legality/Region.h"

namespace loopsmith::assist::fortran {

/// For the names that most rewrites would get wrong.
void addShadowingHazards(const Subprogram &Owner,
                         ArrayRef<const Tree *> Statements, Region &Model);

/// Among those that new code cannot do without.
std::set<std::string> findHiddenIntrinsics(const Subprogram &Owner);

/// \p New takes the place of the lines \p Old.
Error checkNewText(const Edit &New, const SourceLines &Source, LineRange Old,
                   const Macros &Defined, const std::set<std::string> &Hidden);

} // namespace loopsmith::assist::fortran

#endif

// gfortran takes an implicitly typed variable for a BLOCK's own if that is
// where it is first assigned, so the value is lost at END BLOCK. Flang does not
// let the BLOCK ask for its kind. A new BLOCK therefore needs a mention of such
// variables before it.

#ifndef LOOPSMITH_ASSIST_FORTRAN_IMPLICITNAMES_H
#define LOOPSMITH_ASSIST_FORTRAN_IMPLICITNAMES_H

#include "assist/fortran/Lowering.h"

namespace loopsmith::assist::fortran {

struct ImplicitName {
  std::string Name;
  /// Later code may read what the nest leaves in it.
  bool IsResult;
};

/// Those that the nest assigns. With \p AllResults, each counts as a result,
/// since later nests rely on plain assignments.
std::vector<ImplicitName> findImplicitNames(const FortranProcedure &Owner,
                                            const Tree &Parent,
                                            ArrayRef<const Tree *> Statements,
                                            const Stmt &Last, bool AllResults);

} // namespace loopsmith::assist::fortran

#endif

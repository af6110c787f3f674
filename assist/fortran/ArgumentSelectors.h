// The selector of an ASSOCIATE name that acts as a dummy argument would.

#ifndef LOOPSMITH_ASSIST_FORTRAN_ARGUMENTSELECTORS_H
#define LOOPSMITH_ASSIST_FORTRAN_ARGUMENTSELECTORS_H

#include "assist/fortran/Subprogram.h"

namespace loopsmith::assist::fortran {

/// \p Actual, an expression of \p Caller, as it is seen through \p Dummy. For
/// a dummy `a(5,5)`, the element `lhs(1,1,k)` becomes `lhs(:,:,k)`. Empty if no
/// section has the same elements under the same subscripts.
std::string selectorFor(const Entity &Dummy, const Subprogram &Callee,
                        const Tree &Actual, const Subprogram &Caller);

} // namespace loopsmith::assist::fortran

#endif

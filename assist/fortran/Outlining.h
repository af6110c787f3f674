// Moves the loops of a version into internal procedures. Each takes its arrays
// with explicit shapes, and so as contiguous and free of overlaps.

#ifndef LOOPSMITH_ASSIST_FORTRAN_OUTLINING_H
#define LOOPSMITH_ASSIST_FORTRAN_OUTLINING_H

#include "assist/fortran/FortranRegion.h"

namespace loopsmith::assist::fortran {

/// The code of \p In, with a call in the place of each outermost loop that has
/// no OpenMP directive. The procedures go to \p Out.Procedures.
Expected<Stmt> outlineLoops(const FortranRegion &From, const Version &In,
                            Writer &Out);

/// If all of \p Code is a call that needs contiguous arrays, leaves only the
/// call and returns that test.
std::string takeLayoutTest(Stmt &Code);

/// Puts \p Procedures at the end of \p Host.
std::vector<Edit> addInternalProcedures(const Subprogram &Host,
                                        const Manner &Style,
                                        std::string Procedures);

} // namespace loopsmith::assist::fortran

#endif

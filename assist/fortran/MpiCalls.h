// Reads the blocking point-to-point calls of MPI.

#ifndef LOOPSMITH_ASSIST_FORTRAN_MPICALLS_H
#define LOOPSMITH_ASSIST_FORTRAN_MPICALLS_H

#include "assist/fortran/Dialect.h"
#include "assist/fortran/Effects.h"
#include "assist/nest/Messages.h"

namespace loopsmith::assist::fortran {

bool isMessage(const Tree &Action);

MpiUsage findMpiUsage(const ParsedFile &File);

/// Adds those of the nest that \p State has read.
/// Returns the statements that declare what an ONLY list hides from the new
/// calls.
std::vector<std::string> readMessages(EffectState &State, const Dialect &Style,
                                      Exchange &Into);

} // namespace loopsmith::assist::fortran

#endif

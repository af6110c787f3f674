// What a file does with MPI, and through which of its modules.

#ifndef LOOPSMITH_ASSIST_FORTRAN_MPIUSAGE_H
#define LOOPSMITH_ASSIST_FORTRAN_MPIUSAGE_H

#include "assist/fortran/Reading.h"
#include "assist/fortran/Writer.h"
#include "assist/legality/Region.h"
#include "assist/program/Mpi.h"

namespace loopsmith::assist::fortran {

bool isMessage(const Tree &Action);

MpiUsage findMpiUsage(const ParsedFile &File);

/// Returns the statements that declare what an ONLY list hides from new calls.
std::vector<std::string> bindMpi(const ParsedFile &File, const Manner &Style,
                                 MpiBinding &Into);

} // namespace loopsmith::assist::fortran

#endif

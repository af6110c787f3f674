// Finds what one compilation does with MPI.

#ifndef LOOPSMITH_ASSIST_C_MPIUSAGE_H
#define LOOPSMITH_ASSIST_C_MPIUSAGE_H

#include "assist/c/Catalogue.h"
#include "assist/program/Mpi.h"

namespace loopsmith::assist {

MpiUsage findMpiUsage(const Catalogue &Unit);

} // namespace loopsmith::assist

#endif

// This host's ceilings, for `machine` and `analyze --roofline`.

#ifndef LOOPSMITH_DRIVER_HOSTCEILINGS_H
#define LOOPSMITH_DRIVER_HOSTCEILINGS_H

#include "analysis/machine/Ceilings.h"

namespace loopsmith {

/// From the cache, unless it lacks them or \p Afresh is set. New ones go into
/// it.
Expected<Ceilings> findHostCeilings(bool Afresh);

} // namespace loopsmith

#endif

// overlap: lets computation run while messages are under way.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_OVERLAPMESSAGES_H
#define LOOPSMITH_ASSIST_TRANSFORMS_OVERLAPMESSAGES_H

#include "assist/legality/Version.h"
#include "assist/program/Mpi.h"

namespace loopsmith::assist {

/// Fails if nothing could run meanwhile, or if the order of messages may carry
/// meaning in \p Program and the user does not \p Vouch for it.
Expected<Rewrite> overlap(const Region &Source, const MpiUsage &Program,
                          bool Vouch);

} // namespace loopsmith::assist

#endif

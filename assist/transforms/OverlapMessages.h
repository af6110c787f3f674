// overlap: lets computation run while messages are under way.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_OVERLAPMESSAGES_H
#define LOOPSMITH_ASSIST_TRANSFORMS_OVERLAPMESSAGES_H

#include "assist/nest/Messages.h"

namespace loopsmith::assist {

/// Fails if nothing could run meanwhile.
Expected<Rewrite> overlap(const Exchange &Calls);

} // namespace loopsmith::assist

#endif

// Calls that never come back. Falling through one would join unrelated blocks
// and invent loops.

#ifndef LOOPSMITH_POSTLINK_LOOPS_NORETURN_H
#define LOOPSMITH_POSTLINK_LOOPS_NORETURN_H

#include "postlink/image/Image.h"

namespace loopsmith {

/// \p Target is the callee, its stub, or the slot that the call goes through.
bool neverReturns(const Image &Binary, uint64_t Target);

} // namespace loopsmith

#endif

// The source name of the array that a stream walks through.

#ifndef LOOPSMITH_POSTLINK_LOOPS_ARRAYNAMES_H
#define LOOPSMITH_POSTLINK_LOOPS_ARRAYNAMES_H

#include "postlink/loops/LoopBody.h"

namespace loopsmith {

/// Empty unless the evidence points to exactly one name.
std::string nameArray(const Image &Binary, const ControlFlow &Graph,
                      const LoopBody &Body, const Stream &Walk);

} // namespace loopsmith

#endif

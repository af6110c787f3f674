// From the symbolic values of an iteration to induction registers and streams.

#ifndef LOOPSMITH_POSTLINK_LOOPS_STREAMS_H
#define LOOPSMITH_POSTLINK_LOOPS_STREAMS_H

#include "postlink/loops/LoopBody.h"

namespace loopsmith {

/// Fills those two fields of \p Body, which must have its blocks.
void findInductionsAndStreams(const Image &Binary, const ControlFlow &Graph,
                              const Loop &Of, LoopBody &Body);

} // namespace loopsmith

#endif

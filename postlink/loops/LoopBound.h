// How a counted loop's number of passes is computed before it starts.

#ifndef LOOPSMITH_POSTLINK_LOOPS_LOOPBOUND_H
#define LOOPSMITH_POSTLINK_LOOPS_LOOPBOUND_H

#include "postlink/loops/LoopBody.h"

namespace loopsmith {

/// The loop makes about n / Factor passes, for some value n.
struct LoopBound {
  /// What is done to n first: `and` with a mask, a right shift, or nothing.
  enum Rounding { Masked, Shifted, Plain } Kind;
  uint64_t Factor;
};

/// Empty if the count is a constant, or its origin cannot be followed.
std::optional<LoopBound> readLoopBound(const Image &Binary,
                                       const ControlFlow &Graph, const Loop &Of,
                                       const LoopBody &Body);

} // namespace loopsmith

#endif

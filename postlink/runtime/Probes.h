// What a patched loop calls at its entry and its exits.

#ifndef LOOPSMITH_POSTLINK_RUNTIME_PROBES_H
#define LOOPSMITH_POSTLINK_RUNTIME_PROBES_H

#include "postlink/runtime/PlanFormat.h"

namespace loopsmith::runtime {

/// Call once, before any probe runs. \p WipedOnFork points to a zero that
/// every child process finds zero again.
void connectProbes(plan::CountsHeader *Counts, uint32_t LoopCount,
                   uint64_t *WipedOnFork);

/// Where each thread's iteration counter for a loop lies, from its thread
/// pointer.
int32_t counterOffset(uint32_t Loop);

/// Not for calls from C++: they take their argument on the stack, and keep
/// every register and flag.
extern "C" void loopsmithEnterProbe();
extern "C" void loopsmithLeaveProbe();

} // namespace loopsmith::runtime

#endif

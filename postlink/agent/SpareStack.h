// Work that needs kilobytes of stack does not take them from the program, whose
// thread or coroutine may have none to spare.

#ifndef LOOPSMITH_POSTLINK_AGENT_SPARESTACK_H
#define LOOPSMITH_POSTLINK_AGENT_SPARESTACK_H

namespace loopsmith::agent {

/// Calls \p Body on a new stack, with signals blocked. An unwinder finds its
/// way back to the old one. Does nothing if memory has run out.
void callOnSpareStack(void *Argument, void (*Body)(void *));

template <typename Work> void onSpareStack(Work Body) {
  callOnSpareStack(&Body, [](void *Data) { (*static_cast<Work *>(Data))(); });
}

} // namespace loopsmith::agent

#endif

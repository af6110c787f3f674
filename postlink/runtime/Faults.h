// Keeps signals and variants apart. A fault in a variant ends only the variant.
// Other signals wait until the program's registers are back, since a handler
// may throw, jump away or cancel the thread; and they end a variant that would
// keep them waiting.

#ifndef LOOPSMITH_POSTLINK_RUNTIME_FAULTS_H
#define LOOPSMITH_POSTLINK_RUNTIME_FAULTS_H

#include "postlink/runtime/RecordFormat.h"

#include <csignal>

namespace loopsmith::runtime {

/// One thread's.
struct Catcher {
  /// A variant in the code from Begin up to Rescue is ended by going on at
  /// Rescue, with this stack pointer.
  const char *Begin, *Rescue;
  uint64_t StackPointer;
  /// Why one was ended, or Done.
  record::Outcome Caught;

  uint64_t ProgramMask;
  stack_t ProgramStack;
  int Timer;
  /// The thread's own stack may have no room for a signal.
  alignas(64) char SignalStack[64 * 1024];
};

/// The first three fields of \p Own must be set. False, with nothing changed,
/// if it cannot be done, as on the program's stack for signals.
bool startCatching(Catcher &Own);
/// The signals that have waited arrive in here.
void stopCatching(Catcher &Own);

} // namespace loopsmith::runtime

#endif

// Ctrl-C and termination as requests, so that a command can stop its children
// and keep what it has measured.

#ifndef LOOPSMITH_SUPPORT_INTERRUPT_H
#define LOOPSMITH_SUPPORT_INTERRUPT_H

namespace loopsmith {

/// From here on SIGINT, SIGTERM and SIGHUP are recorded instead of fatal, and
/// the caller must poll interruptSignal(). Ignored signals stay ignored.
void deferInterrupts();

/// Makes interrupts fatal again at the end of a scope that runs a program, if
/// they were before it. One that came meanwhile then ends this process.
class InterruptScope {
public:
  InterruptScope();
  InterruptScope(const InterruptScope &) = delete;
  InterruptScope &operator=(const InterruptScope &) = delete;
  ~InterruptScope();

private:
  bool WereDeferred;
};

/// From here on \p Signal is recorded for takeSignal(), unless it is ignored.
/// Call deferInterrupts() first.
void catchSignal(int Signal);

/// Whether \p Signal has come since this was last asked.
bool takeSignal(int Signal);

/// The first signal that asked us to stop, or 0.
int interruptSignal();

/// For an interrupt that was the normal way to end something.
void forgetInterrupt();

/// Sleeps until a child changes state, an interrupt comes or the time passes.
/// Call deferInterrupts() first.
void waitForSignal(int Milliseconds);

} // namespace loopsmith

#endif

#include "support/Interrupt.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <initializer_list>
#include <poll.h>
#include <unistd.h>
#include <utility>

namespace loopsmith {

static volatile std::sig_atomic_t Received = 0;
static std::atomic<bool> Untaken[NSIG];
static int WakePipe[2] = {-1, -1};

static void onSignal(int Signal) {
  int Saved = errno;
  Untaken[Signal] = true;
  if (!Received && (Signal == SIGINT || Signal == SIGTERM || Signal == SIGHUP))
    Received = Signal;
  // A full pipe already wakes the reader.
  [[maybe_unused]] ssize_t Written = write(WakePipe[1], "", 1);
  errno = Saved;
}

void catchSignal(int Signal) {
  struct sigaction Action = {}, Previous = {};
  Action.sa_handler = onSignal;
  Action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
  sigaction(Signal, nullptr, &Previous);
  if (Signal == SIGCHLD || Previous.sa_handler != SIG_IGN)
    sigaction(Signal, &Action, nullptr);
}

bool takeSignal(int Signal) { return Untaken[Signal].exchange(false); }

void deferInterrupts() {
  if (WakePipe[0] >= 0 || pipe2(WakePipe, O_CLOEXEC | O_NONBLOCK) != 0)
    return;
  // With SIGXFSZ caught, a write past 'ulimit -f' fails like any other.
  for (int Signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGXFSZ})
    catchSignal(Signal);
}

InterruptScope::InterruptScope() : WereDeferred(WakePipe[0] >= 0) {}

InterruptScope::~InterruptScope() {
  if (WereDeferred || WakePipe[0] < 0)
    return;
  for (int Signal : {SIGINT, SIGTERM, SIGHUP, SIGCHLD})
    if (std::signal(Signal, SIG_DFL) == SIG_IGN)
      std::signal(Signal, SIG_IGN);
  for (int &End : WakePipe)
    close(std::exchange(End, -1));
  if (Received)
    std::raise(Received);
}

int interruptSignal() { return Received; }

void forgetInterrupt() { Received = 0; }

void waitForSignal(int Milliseconds) {
  pollfd Wake = {WakePipe[0], POLLIN, 0};
  poll(&Wake, 1, Milliseconds);
  char Drained[64];
  while (read(WakePipe[0], Drained, sizeof Drained) > 0)
    ;
}

} // namespace loopsmith

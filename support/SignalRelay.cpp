#include "support/SignalRelay.h"

#include "support/Interrupt.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace loopsmith {

constexpr int Relayed[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGUSR1,
                           SIGUSR2, SIGALRM, SIGTERM, SIGXCPU};

/// Answers, for each number that comes down \p Channel, whether it got that
/// signal. A sender that goes from process to process is given some time.
[[noreturn]] static void bearWitness(int Channel) {
  constexpr timespec Patience = {0, 100'000'000};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "signal-witness");
  // A pipe that it kept open would never end for its reader.
  Channel = dup2(Channel, 0);
  closefrom(1);
  for (char Signal = 0; read(Channel, &Signal, 1) == 1;) {
    sigset_t One;
    sigemptyset(&One);
    sigaddset(&One, Signal);
    char Got = sigtimedwait(&One, nullptr, &Patience) > 0;
    send(Channel, &Got, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

SignalRelay::SignalRelay() {
  sigset_t Blocked, Before;
  sigemptyset(&Blocked);
  for (int Signal : Relayed) {
    catchSignal(Signal);
    sigaddset(&Blocked, Signal);
  }
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return;
  pthread_sigmask(SIG_BLOCK, &Blocked, &Before);
  Witness = fork();
  close(Ends[Witness == 0 ? 0 : 1]);
  if (Witness == 0)
    bearWitness(Ends[1]);
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  Channel = Ends[0];
}

SignalRelay::~SignalRelay() {
  if (Witness > 0 && kill(Witness, SIGKILL) == 0)
    waitpid(Witness, nullptr, 0);
  if (Channel >= 0)
    close(Channel);
}

bool SignalRelay::witnessed(int Signal) const {
  char Byte = Signal;
  return send(Channel, &Byte, 1, MSG_NOSIGNAL) == 1 &&
         read(Channel, &Byte, 1) == 1 && Byte;
}

void SignalRelay::relayTo(int Program) {
  for (int Signal : Relayed) {
    if (!takeSignal(Signal))
      continue;
    if (Signal == SIGINT && ++Interrupts > 1)
      kill(Program, SIGKILL);
    else if (!witnessed(Signal))
      kill(Program, Signal);
  }
}

} // namespace loopsmith

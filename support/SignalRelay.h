// Lets a program receive each signal once, as it would with no tool between it
// and whoever started it.

#ifndef LOOPSMITH_SUPPORT_SIGNALRELAY_H
#define LOOPSMITH_SUPPORT_SIGNALRELAY_H

namespace loopsmith {

/// A terminal, mpirun and Slurm signal a whole group of processes; `kill`
/// signals one. The receiver cannot tell which it was. So a witness stands in
/// the group, and a signal is passed on only if the witness did not get it too.
class SignalRelay {
public:
  SignalRelay();
  SignalRelay(const SignalRelay &) = delete;
  SignalRelay &operator=(const SignalRelay &) = delete;
  ~SignalRelay();

  /// Passes on what has come since the last call. A second Ctrl-C kills.
  void relayTo(int Program);

private:
  bool witnessed(int Signal) const;

  int Witness = -1, Channel = -1;
  unsigned Interrupts = 0;
};

} // namespace loopsmith

#endif

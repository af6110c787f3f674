// Programs that have another process start a command, which no confinement of
// ours would then hold.

#ifndef LOOPSMITH_CONFINE_REMOTESTARTERS_H
#define LOOPSMITH_CONFINE_REMOTESTARTERS_H

#include <cstdio>
#include <unistd.h>

namespace loopsmith::confine {

inline constexpr const char *RemoteStarters[] = {
    "aprun",  "blaunch",     "bsub", "docker", "flux",   "pdsh",  "sccache",
    "screen", "systemd-run", "tmux", "jsrun",  "pbsdsh", "pjrsh", "podman",
    "qrsh",   "qsub",        "rsh",  "sbatch", "srun",   "ssh"};

[[noreturn]] inline void refuseRemoteStart(const char *Name) {
  dprintf(STDERR_FILENO,
          "error: '%s' would start a process that can change your files. "
          "Start ranks with --launcher, or give --confinement none\n",
          Name);
  _exit(1);
}

} // namespace loopsmith::confine

#endif

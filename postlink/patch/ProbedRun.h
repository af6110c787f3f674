// Runs a program with probes in some of its binaries, and leaves its files as
// they are.

#ifndef LOOPSMITH_POSTLINK_PATCH_PROBEDRUN_H
#define LOOPSMITH_POSTLINK_PATCH_PROBEDRUN_H

#include "postlink/patch/Probe.h"
#include "postlink/patch/ProbeRecords.h"
#include "support/Process.h"

namespace loopsmith {

using ProbesByBinary = std::map<const Image *, std::vector<Probe *>>;

/// Numbers and completes the probes. One whose counts the run does not confirm
/// gets a refusal too. An error is one that holds for all, such as a failed
/// run. The first \p LauncherWords of \p Spec come before the program's name.
Expected<ProbeRecords> runWithProbes(ProcessSpec Spec, size_t LauncherWords,
                                     const ProbesByBinary &Probes);

} // namespace loopsmith

#endif

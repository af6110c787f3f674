// The changes that put probes into one binary. They hold for any load address,
// and are applied by the preloaded runtime or written into a copy of the file.

#ifndef LOOPSMITH_POSTLINK_PATCH_MODULEPATCH_H
#define LOOPSMITH_POSTLINK_PATCH_MODULEPATCH_H

#include "postlink/patch/Probe.h"
#include "postlink/patch/UnwindInfo.h"

#include <map>

namespace loopsmith {

class CodeWriter;
class JumpPlacer;

struct ModulePatch {
  std::vector<uint8_t> Code;
  std::vector<plan::Fixup> Fixups;
  std::vector<plan::Jump> Jumps;
  /// As offsets in Code.
  std::vector<FrameEntry> Frames;

  /// Adds the code of \p Writer, and jumps to it from the addresses of
  /// \p Landings, which \p Room has reserved. False if they do not fit.
  bool add(const Image &Binary, CodeWriter &Writer, JumpPlacer &Room,
           const std::map<uint64_t, unsigned> &Landings);
};

/// Completes each of \p Probes. The jumps are in order of address.
ModulePatch patchModule(const Image &Binary, ArrayRef<Probe *> Probes);

} // namespace loopsmith

#endif

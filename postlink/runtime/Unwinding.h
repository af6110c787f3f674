// Shows unwinders the tables of patches, which lie in no file.

#ifndef LOOPSMITH_POSTLINK_RUNTIME_UNWINDING_H
#define LOOPSMITH_POSTLINK_RUNTIME_UNWINDING_H

#include <cstdint>

namespace loopsmith::runtime {

struct LoadedPatch {
  uintptr_t Begin, End;
  /// Its `.eh_frame_hdr`, and an address in the file that it belongs to.
  uintptr_t FrameIndex, Module;
};

/// False if there is no room. Only one thread at a time may call it.
bool announcePatch(const LoadedPatch &New);

} // namespace loopsmith::runtime

#endif

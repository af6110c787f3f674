// Runs a program with some of its loops patched, and reads their trip counts.

#ifndef LOOPSMITH_POSTLINK_PATCH_TRIPTRACER_H
#define LOOPSMITH_POSTLINK_PATCH_TRIPTRACER_H

#include "postlink/image/Image.h"
#include "postlink/patch/TripCounts.h"
#include "support/Process.h"

namespace loopsmith {

struct TracedLoop {
  const Image *Binary = nullptr;
  uint64_t Header = 0;

  /// Over all threads and processes. Exact, or else empty with a reason.
  std::optional<TripCounts> Trips;
  std::string UnknownBecause;
};

/// Gives each loop its trips or a reason. If there are too many, the first are
/// traced. An error is one that holds for all, such as a failed run.
Error traceLoops(ProcessSpec Spec, llvm::MutableArrayRef<TracedLoop> Loops);

} // namespace loopsmith

#endif

// What the files of the `parallel` directive share.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_PARALLEL_H
#define LOOPSMITH_ASSIST_TRANSFORMS_PARALLEL_H

#include "assist/transforms/Team.h"
#include "assist/transforms/ThreadWork.h"
#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// The arguments of `parallel`.
struct ThreadOptions {
  /// How the updates of shared memory are made.
  enum Method { Any, Reduction, Atomic, Copies, Distinct } Updates = Any;
  /// It is for each outermost loop of the nest that can get threads.
  bool IsAutomatic = false;
  /// As in "dynamic, 4". Empty leaves it to the loop's shape.
  std::string Schedule;
  unsigned Collapse = 1;
  /// If not 0, the threads share strips of so many iterations.
  int64_t Strips = 0;
  /// The width of a wavefront's tiles, or 0 for the usual one.
  std::optional<int64_t> Wavefront;
  int64_t LeastWork = UsualLeastWork;
};

/// Proves all that sharing the iterations of \p Loop needs, apart from its
/// dependences.
Error requireShareable(Proof &In, const Node &Loop);

/// Has threads share the iterations of the loop at \p Where. Returns the note
/// for the comment.
Expected<std::string> shareLoop(Version &In, const Path &Where,
                                const ThreadOptions &Options);

/// Has threads share the tiles of each front of the two loops at \p Where.
/// Returns the note for the comment.
Expected<std::string> shareFronts(Version &In, const Path &Where,
                                  const ThreadOptions &Options);

std::vector<Proposal> proposeThreads(const Proof &In, const Node &Loop,
                                     const RegionProfile &Seen);

} // namespace loopsmith::assist

#endif

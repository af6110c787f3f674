// The project's files without a stored patch and with it, whether or not the
// user has applied it.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_VALIDATE_PATCHEDSOURCES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_VALIDATE_PATCHEDSOURCES_H

#include "assist/optimize/validate/StoredResult.h"
#include "assist/optimize/workspace/Workspace.h"

namespace loopsmith::assist {

struct PatchedSources {
  /// By the path from the project's root.
  std::map<std::string, std::string> Without, With;
  bool WasApplied = false;
  /// The project has the smallest patch, and With is that.
  bool IsSmallest = false;
};

/// Fails with the reason if the patch no longer fits the files.
Expected<PatchedSources> readPatchedSources(const Workspace &Space,
                                            const StoredResult &Stored);

} // namespace loopsmith::assist

#endif

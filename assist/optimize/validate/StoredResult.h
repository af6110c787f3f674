// What an earlier search has left in its folder.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_VALIDATE_STOREDRESULT_H
#define LOOPSMITH_ASSIST_OPTIMIZE_VALIDATE_STOREDRESULT_H

#include "analysis/experiment/PatchSeries.h"
#include "support/Error.h"

namespace loopsmith::assist {

inline constexpr char PatchName[] = "optimize.patch",
                      SmallestName[] = "smallest.patch",
                      ChangesName[] = "changes", ResultName[] = "optimize.json";

struct StoredResult {
  std::string BuildCommand;
  SearchSettings Settings;
  /// Those of version 0.1.0 have no Changes.
  PatchSeries Fastest, Smallest;
  /// The files of Fastest's changes, in their order.
  std::vector<std::string> Commits;
};

/// Fails unless \p Directory has a patch.
Expected<StoredResult> loadResult(const std::string &Directory);

} // namespace loopsmith::assist

#endif

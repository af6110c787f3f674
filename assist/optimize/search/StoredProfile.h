// Takes a saved experiment for the profile of a search.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_STOREDPROFILE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_STOREDPROFILE_H

#include "assist/optimize/evaluate/Bench.h"

namespace loopsmith::assist {

/// \p Root is the project's root as the experiment in \p Directory names it.
/// The findings are drawn anew, and all paths that a search reads are the
/// workspace's. Fails if a source has changed since.
Expected<Profiles> loadProfile(const Bench &Runner,
                               const std::string &Directory,
                               const std::string &Root);

} // namespace loopsmith::assist

#endif

// Unroll-and-jam factors and tile sizes, from models of registers, pipelines
// and caches. The models only rank; timing decides.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_BLOCKING_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_BLOCKING_H

#include "assist/optimize/search/Candidates.h"

namespace loopsmith::assist {

/// Legal steps to follow \p Start, for all the hot inner loops at once. The
/// most promising come first.
std::vector<Chain> proposeJams(const HotNest &Hot, const Chain &Start);

/// The same for tiles that fit a cache of \p CacheBytes. Empty if the data that
/// is used again fits as it is. Only the loops that are not tiled can be
/// jammed.
Chain proposeTiles(const HotNest &Hot, const Chain &Start, uint64_t CacheBytes,
                   bool InnermostOnly);

} // namespace loopsmith::assist

#endif

// Proposes chains of transformations for a hot nest. Timing decides among them.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_CANDIDATES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_CANDIDATES_H

#include "assist/optimize/search/HotNests.h"
#include "assist/transforms/Steps.h"

namespace loopsmith::assist {

using Chain = std::vector<Step>;

/// No search reorders sums; only the compiler may, with a tolerance.
inline constexpr Permissions SearchPermissions = {
    false, false, "with --tolerance, the remedy 'fast-math' allows it"};

/// Specializations for the values that were seen, the narrowest last.
std::vector<Chain> proposeSpecializations(const HotNest &Hot);

/// Legal interchanges and distributions to follow \p Start, each with \p Start
/// in front. Refusals of promising ones are added to \p Refusals.
std::vector<Chain> proposeRestructurings(const HotNest &Hot, const Chain &Start,
                                         std::vector<std::string> &Refusals);

Step stepOn(const Node &Loop, Directive What);
/// The version that most of the work will run in.
const Version &firstVersion(const Rewrite &Changed);
Chain withNoAlias(const HotNest &Hot, Chain Start);

Expected<Rewrite> applyChain(const HotNest &Hot, const Chain &Steps);
std::string describeChain(const Chain &Steps);

} // namespace loopsmith::assist

#endif

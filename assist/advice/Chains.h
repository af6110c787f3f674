// Turns a remedy into the directives that would carry it out on one loop.

#ifndef LOOPSMITH_ASSIST_ADVICE_CHAINS_H
#define LOOPSMITH_ASSIST_ADVICE_CHAINS_H

#include "analysis/experiment/Finding.h"
#include "assist/rewrite/Plan.h"

namespace loopsmith::assist {

struct Chain {
  /// In the order in which they would stand in the source.
  std::vector<Request> Steps;
  /// Of the loops that they would speed up. Absent if that is only the one
  /// which they were asked for.
  std::optional<LineRange> Lines;
};

/// The likeliest first. They may be illegal. Directives that are not for loops
/// give none.
std::vector<Chain> chainsFor(const SourceUnit &Unit, size_t Loop,
                             const Remedy &Asked);

/// The plan that puts the directives of Remedy::Apply where they belong for a
/// finding at \p Where.
Expected<std::vector<PlanEntry>> planFor(const SourceUnit &Unit,
                                         const SourcePosition &Where,
                                         const Remedy &Asked);

/// As parseDirective(), but the name must be known too.
Expected<Directive> readDirective(StringRef Text);

/// Whether the last two nests of \p Source can be fused at two levels, and have
/// a reason to be: they share an array that one of them writes, or the last
/// waits for the additions of a sum.
bool isWorthFusing(const Region &Source);

} // namespace loopsmith::assist

#endif

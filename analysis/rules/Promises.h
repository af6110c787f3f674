// Decides what each finding may promise. A change to the source promises a gain
// only if `rewrite` accepts a directive for it, and results stay the same.

#ifndef LOOPSMITH_ANALYSIS_RULES_PROMISES_H
#define LOOPSMITH_ANALYSIS_RULES_PROMISES_H

#include "analysis/rules/RuleBase.h"

namespace loopsmith::rules {

/// What the rewriter makes of one remedy at a finding's place.
struct DirectiveTrial {
  /// Empty unless they are accepted.
  std::vector<PlacedDirective> Directives;
  /// The lines of the loops that they would speed up.
  unsigned FirstLine = 0, LastLine = 0;
  /// They are accepted only with --reassociate.
  bool Rounds = false;
  /// Why there are none. Empty if the remedy has nothing to act on.
  std::string Obstacle = {};
};

using DirectiveOracle =
    std::function<DirectiveTrial(const Finding &, const Remedy &)>;

/// Gives the findings of \p Run, which have their remedies, a directive or an
/// obstacle and their gains, and sets Experiment::ExpectedSpeedup.
void promiseDirectives(Experiment &Run, const RuleBase &Base,
                       const DirectiveOracle &Try);

/// For a finding about the whole program: its best setting that keeps results.
void promiseSettings(Finding &Item);

} // namespace loopsmith::rules

#endif

// Lists the issues of loops: those bottlenecks that rules mark as such.

#ifndef LOOPSMITH_ANALYSIS_RULES_ISSUES_H
#define LOOPSMITH_ANALYSIS_RULES_ISSUES_H

#include "analysis/rules/RuleBase.h"

namespace loopsmith::rules {

/// An issue that a loop has already stays if its rule cannot be decided, as in
/// an experiment of the first release.
void findIssues(Experiment &Run, const RuleBase &Base = RuleBase::builtIn());

/// For loops that have not run, by the built-in rules.
std::vector<StaticLoop> withIssues(std::vector<StaticLoop> Loops);

} // namespace loopsmith::rules

#endif

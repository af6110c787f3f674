// Gives each finding the command that tries its remedies.

#ifndef LOOPSMITH_ANALYSIS_RULES_REMEDIES_H
#define LOOPSMITH_ANALYSIS_RULES_REMEDIES_H

#include "analysis/rules/RuleBase.h"

namespace loopsmith::rules {

/// The findings must have their remedies.
void addCommands(Experiment &Run, const RuleBase &Base);

/// Warns of the user's rules that the run's depth leaves undecided.
void warnOfUndecidedRules(Experiment &Run, const RuleBase &Base);

} // namespace loopsmith::rules

#endif

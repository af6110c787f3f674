// Tells each finding what solves it, and with which command.

#ifndef LOOPSMITH_ANALYSIS_RULES_REMEDIES_H
#define LOOPSMITH_ANALYSIS_RULES_REMEDIES_H

#include "analysis/rules/RuleBase.h"

namespace loopsmith::rules {

/// A finding with no gain of its own gets its best remedy's estimate.
void addRemedies(Experiment &Run, const RuleBase &Base);

/// Warns of the user's rules that the run's depth leaves undecided.
void warnOfUndecidedRules(Experiment &Run, const RuleBase &Base);

} // namespace loopsmith::rules

#endif

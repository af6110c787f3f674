// Turns an experiment's figures into things to do.

#ifndef LOOPSMITH_ANALYSIS_RULES_FINDINGS_H
#define LOOPSMITH_ANALYSIS_RULES_FINDINGS_H

#include "analysis/rules/RuleBase.h"

namespace loopsmith {

/// Fills in the findings and the options score.
void drawFindings(Experiment &Run,
                  const rules::RuleBase &Rules = rules::RuleBase::builtIn());

} // namespace loopsmith

#endif

// Turns an experiment's figures into things to do.

#ifndef LOOPSMITH_ANALYSIS_RULES_FINDINGS_H
#define LOOPSMITH_ANALYSIS_RULES_FINDINGS_H

#include "analysis/rules/Promises.h"

namespace loopsmith {

/// Fills in the loops' issues, the findings and the options score. Without \p
/// Try, no finding gets a directive, or the gain of one.
void drawFindings(Experiment &Run,
                  const rules::RuleBase &Rules = rules::RuleBase::builtIn(),
                  const rules::DirectiveOracle &Try = {});

} // namespace loopsmith

#endif

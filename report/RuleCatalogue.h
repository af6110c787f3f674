// The texts of `loopsmith explain`.

#ifndef LOOPSMITH_REPORT_RULECATALOGUE_H
#define LOOPSMITH_REPORT_RULECATALOGUE_H

#include "analysis/rules/RuleBase.h"

namespace loopsmith {

std::string renderRuleList(const rules::RuleBase &Base);
std::string renderMetricList(const rules::RuleBase &Base);

/// All that has this name: rules, a detector and metrics. Empty if nothing has.
std::string renderExplanation(const rules::RuleBase &Base, StringRef Name);

} // namespace loopsmith

#endif

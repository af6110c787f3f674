// Findings in words, as a compiler's warnings, and as SARIF.

#ifndef LOOPSMITH_REPORT_EXPERIMENT_FINDINGREPORTS_H
#define LOOPSMITH_REPORT_EXPERIMENT_FINDINGREPORTS_H

#include "analysis/rules/RuleBase.h"

namespace loopsmith {

/// What its gain rests on: "measured", "expected" or "modelled".
const char *basisOf(const Experiment &Run, const Finding &Item);

/// A sentence with its expected gain, or else its ceiling. Empty if it has
/// neither.
std::string describeGain(const Experiment &Run, const Finding &Item);

/// One line for each of its directives, or one that says why it has none.
std::vector<std::string> describeDirectives(const Finding &Item);

/// Those that are not lesser causes.
std::vector<const Finding *> mainFindings(const Experiment &Run);

/// Each as "file:line:column: warning: text [rule]", with notes below it.
std::string renderWarnings(const Experiment &Run,
                           ArrayRef<const Finding *> Items);

/// SARIF 2.1.0. A fix inserts the directives of its finding. With \p Problems,
/// the log says that the analysis is incomplete.
std::string renderSarif(const Experiment &Run, const rules::RuleBase &Rules,
                        ArrayRef<const Finding *> Items,
                        ArrayRef<std::string> Problems = {});

/// These two are shared by the files that define the above. A column counts
/// from 1.
std::string describeWarning(const Experiment &Run, const Finding &Item);
unsigned columnOf(const Experiment &Run, const Finding &Item);

} // namespace loopsmith

#endif

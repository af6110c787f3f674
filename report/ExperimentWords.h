// The phrases that the text and HTML reports of an experiment share.

#ifndef LOOPSMITH_REPORT_EXPERIMENTWORDS_H
#define LOOPSMITH_REPORT_EXPERIMENTWORDS_H

#include "analysis/Experiment.h"

namespace loopsmith {

/// With its launcher, as a shell would take it.
std::string describeCommand(const Experiment &Run);

/// Sentences on what limits the trust in the figures.
std::vector<std::string> listWarnings(const Experiment &Run);

/// "solver.c:12", or "libsolver.so+0x1a40" without source lines.
std::string placeOf(const StaticLoop &Loop);

/// Its message as a sentence, or to follow its loop's place.
std::string describeFinding(const Finding &Item);

/// In source iterations if those are known, or else in machine iterations and
/// marked with "*".
std::string describeMeanTrips(const MeasuredLoop &Loop);

/// Completes "if every loop had ...", for a key of StaticLoop::WhatIfs.
std::string describeWhatIf(StringRef Key);

/// The categories that have time, with the most first.
std::vector<std::pair<std::string, double>>
rankCategories(const Experiment &Run);

} // namespace loopsmith

#endif

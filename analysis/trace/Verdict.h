// Says in words what a loop's variants show.

#ifndef LOOPSMITH_ANALYSIS_TRACE_VERDICT_H
#define LOOPSMITH_ANALYSIS_TRACE_VERDICT_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// Fills in the bound, the culprit and the message of the loop's verdict.
void judge(MeasuredLoop &Loop);

/// "'a'", or without a name, "the unit-stride load at solver.c:12".
std::string describeArray(const StaticLoop &Loop, const VariantFigures &Array);

/// Whether the unchanged copy's time is so unlike the original's that the
/// variants say nothing about the original.
bool isCopyFarOff(const Verdict &Result);

} // namespace loopsmith

#endif

// What reports, rules and studies take for granted of a stored experiment.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_EXPERIMENTDAMAGE_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_EXPERIMENTDAMAGE_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// The first part that no run can have given, such as "loop id"; or null.
const char *findDamage(const Experiment &Run);

} // namespace loopsmith

#endif

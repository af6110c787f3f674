// Whether a run can be trusted, and whether tuning its loops can pay.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_CHECKS_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_CHECKS_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

struct Check {
  std::string Name;
  /// "good", "warn", "bad" or "unknown".
  std::string State;
  /// What was found, and what to do unless it is good.
  std::string Message, Advice = {};
};

/// How far a run that is not partial was sampled: "the program ran to its end".
std::string describeEnding(const Experiment &Run);

/// On the measurement and the build.
std::vector<Check> checkRun(const Experiment &Run);
/// On where the time is.
std::vector<Check> checkStrategy(const Experiment &Run);

/// For JsonFields.h.
template <typename IO> void describe(IO &Fields, Check &Item) {
  Fields.field("name", Item.Name);
  Fields.field("state", Item.State);
  Fields.field("message", Item.Message);
  Fields.ifKnown("advice", Item.Advice);
}

} // namespace loopsmith

#endif

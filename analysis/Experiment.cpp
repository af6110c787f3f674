#include "analysis/Experiment.h"

namespace loopsmith {

const char *sampleQuality(uint64_t Samples) {
  return Samples < 100 ? "unreliable" : Samples < 300 ? "caution" : "good";
}

double Experiment::loopCoverage(bool InnermostOnly) const {
  double Sum = 0;
  for (const MeasuredLoop &Loop : Loops)
    if (!Loop.isRuntimeCode() && (!InnermostOnly || Loop.isInnermost()))
      Sum += Loop.Coverage;
  return std::min(Sum, 1.0);
}

std::optional<double>
Experiment::secondsPerIteration(const MeasuredLoop &Loop) const {
  if (!Loop.Samples || !Loop.Trips || !Loop.Trips->Total)
    return std::nullopt;
  return Loop.Samples / SampleRate / Loop.Trips->Total;
}

} // namespace loopsmith

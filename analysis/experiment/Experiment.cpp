#include "analysis/experiment/Experiment.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith {

const char *sampleQuality(uint64_t Samples) {
  return Samples < 100 ? "unreliable" : Samples < 300 ? "caution" : "good";
}

std::string Experiment::describeFailure() const {
  std::vector<std::string> Causes = Gaps;
  if (!Result.succeeded())
    Causes.insert(Causes.begin(), "the program " + Result.describe());
  return llvm::join(Causes, "; ");
}

double Experiment::wholeSeconds() const {
  return (SampleRate > 0 ? Samples / SampleRate : 0) + Unsampled.Kernel +
         Unsampled.Asleep + Unsampled.Idle;
}

double Experiment::shareOfSeconds(double Seconds) const {
  double Whole = wholeSeconds();
  return Whole > 0 ? std::min(Seconds / Whole, 1.0) : 0;
}

double Experiment::shareOfSamples(double Count) const {
  double Whole = Samples + SampleRate * (Unsampled.Kernel + Unsampled.Asleep +
                                         Unsampled.Idle);
  return Whole > 0 ? std::min(Count / Whole, 1.0) : 0;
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
  if (Loop.Trace && Loop.Trace->IsInstrumented)
    return Loop.isInnermost() ? Loop.Trace->SecondsPerIteration : std::nullopt;
  if (!Loop.Samples || !Loop.Trips || !Loop.Trips->Total)
    return std::nullopt;
  return Loop.Samples / SampleRate / Loop.Trips->Total;
}

std::optional<double> Experiment::perSecond(const MeasuredLoop &Loop,
                                            double PerIteration) const {
  std::optional<double> Seconds = secondsPerIteration(Loop);
  return Seconds ? std::optional(PerIteration / *Seconds) : std::nullopt;
}

} // namespace loopsmith

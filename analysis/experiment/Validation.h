// What `optimize --validate` found of an earlier patch.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_VALIDATION_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_VALIDATION_H

#include "analysis/experiment/Optimization.h"

namespace loopsmith {

struct ValidatedChange {
  /// As the search left it, but with the line where the nest is now.
  PatchChange Stored;
  /// Why it was not timed and checked in place, if it was not.
  std::string WhyUnchecked = {};
  std::optional<Speedup> NestGain = {};
  uint64_t Checks = 0;
  /// How often the nest ran, and how often it took each of its Branches. Absent
  /// if that was not counted.
  std::optional<uint64_t> Instances = {};
  std::vector<uint64_t> Taken = {};
};

struct Validation {
  /// The file that was checked, and whether the project has it applied.
  std::string PatchName;
  bool WasApplied = false;
  /// The fields on the runs, what they compared, and Total.
  Optimization Runs;
  std::vector<ValidatedChange> Changes;
  /// The branches were counted to the end of the run.
  bool CountedAll = true;
  /// Empty if the patch is valid.
  std::vector<std::string> Failures;
};

} // namespace loopsmith

#endif

// Transformations that a YAML file asks for; docs/plans.md has the format.

#ifndef LOOPSMITH_ASSIST_REWRITE_PLAN_H
#define LOOPSMITH_ASSIST_REWRITE_PLAN_H

#include "assist/transforms/RewriteUnit.h"

namespace loopsmith::assist {

struct PlanEntry {
  /// Its place in the plan.
  SourcePosition Origin;
  /// Absolute.
  std::string File;
  /// Each of these narrows the choice, unless it is 0 or empty.
  unsigned Line = 0;
  std::string Function, Loop;
  /// Their subjects are not filled in.
  std::vector<Request> Steps;
};

/// What is wrong in the file is a SourceError.
Expected<std::vector<PlanEntry>> readPlan(StringRef Path);

} // namespace loopsmith::assist

#endif

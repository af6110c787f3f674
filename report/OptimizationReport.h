// The result of `optimize`, for people and for programs.

#ifndef LOOPSMITH_REPORT_OPTIMIZATIONREPORT_H
#define LOOPSMITH_REPORT_OPTIMIZATIONREPORT_H

#include "analysis/Optimization.h"

namespace loopsmith {

/// \p Directory is where the results are.
std::string renderOptimizationSummary(const Optimization &Result,
                                      StringRef Directory);
/// Of a dry run.
std::string renderOptimizationPlan(const Optimization &Result);
std::string renderOptimizationJson(const Optimization &Result);
std::string renderOptimizationHtml(const Optimization &Result);

} // namespace loopsmith

#endif

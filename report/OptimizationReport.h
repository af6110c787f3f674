// The result of `optimize`, for people and for programs.

#ifndef LOOPSMITH_REPORT_OPTIMIZATIONREPORT_H
#define LOOPSMITH_REPORT_OPTIMIZATIONREPORT_H

#include "analysis/experiment/Validation.h"

namespace loopsmith {

/// \p Directory is where the results are.
std::string renderOptimizationSummary(const Optimization &Result,
                                      StringRef Directory);
/// Of a dry run.
std::string renderOptimizationPlan(const Optimization &Result);
std::string renderOptimizationJson(const Optimization &Result);
std::string renderOptimizationHtml(const Optimization &Result);
/// The change with this \p Index, as a mail for `git am`.
std::string renderCommit(const Optimization &Result, size_t Index);

std::string renderValidationSummary(const Validation &Result);
std::string renderValidationJson(const Validation &Result);

} // namespace loopsmith

#endif

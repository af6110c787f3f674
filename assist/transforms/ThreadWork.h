// Estimates whether a loop has enough work to pay for starting its threads.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_THREADWORK_H
#define LOOPSMITH_ASSIST_TRANSFORMS_THREADWORK_H

#include "assist/transforms/NewCode.h"

namespace loopsmith::assist {

/// Starting and joining a team takes about as long as so many operations.
constexpr int64_t UsualLeastWork = 40'000;

/// The work of a loop is about Operations times all Lengths.
struct WorkEstimate {
  double Operations = 0;
  /// They can be evaluated just before the loop.
  std::vector<Polynomial> Lengths;

  /// Absent unless \p Values decide it.
  std::optional<double> at(const SymbolValues &Values) const;
};

WorkEstimate estimateWork(const Proof &In, const Node &Loop);
/// The test that \p Work is \p Least operations or more. Null if it is a
/// constant.
ExprPtr testOfWork(const NewCode &Code, const WorkEstimate &Work,
                   int64_t Least);

} // namespace loopsmith::assist

#endif

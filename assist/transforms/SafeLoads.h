// Tells which loads of a loop's body are safe in every iteration, also in those
// that do not make them.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_SAFELOADS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_SAFELOADS_H

#include "assist/legality/Sites.h"
#include "assist/legality/ValuesAt.h"

namespace loopsmith::assist {

class SafeLoads {
public:
  SafeLoads(Proof &In, const Node &Loop, ValueModel &Values);

  /// Whether \p Object is in bounds and can be read. It may add to the guard.
  bool isSafe(const ExprPtr &Object);

private:
  bool isWithinBounds(const Expr &Object, const Place &Where);

  Proof &In;
  ValueModel &Values;
  Domain Body;
  /// The accesses that each iteration makes.
  std::vector<Access> Sure;
};

/// The accesses that \p Code makes whichever way its branches go.
std::vector<Access> sureAccessesOf(ArrayRef<Node> Code);
/// Whether both are known to be to one element.
bool isSameElement(const Access &A, const Access &B);

} // namespace loopsmith::assist

#endif

// Whether the arithmetic of new code can overflow, judged by the range of each
// operand alone.

#ifndef LOOPSMITH_ASSIST_LEGALITY_OVERFLOW_H
#define LOOPSMITH_ASSIST_LEGALITY_OVERFLOW_H

#include "assist/legality/Guard.h"

namespace loopsmith::assist {

/// The values, other than single operands, that arise as \p Sum is computed
/// from left to right.
std::vector<Polynomial> partialResults(const Polynomial &Sum);

/// The sums that are computed to test that \p Value is not negative.
std::vector<Polynomial> sidesOfTest(const Polynomial &Value);

/// The ranges of symbols, as their types and some tests give them. A macro or a
/// named constant has its value in this build; with another, the compiler would
/// see the overflow.
class OperandRanges {
public:
  OperandRanges(const Region &Source, ArrayRef<Guard::Test> Passed);

  /// Whether \p Value stays within the largest signed integer of \p Bits on the
  /// side of \p Sign.
  bool staysWithin(const Polynomial &Value, unsigned Bits, int Sign) const;

  /// Tests of single operands under which \p Sums can be computed in 64 bits,
  /// as values that must not be negative. Absent if there are none.
  std::optional<std::vector<Polynomial>>
  boundsFor(ArrayRef<Polynomial> Sums) const;

private:
  /// `long double` holds every 64-bit integer exactly, and cannot overflow.
  struct Range {
    long double Least, Most;
  };

  void learn(const Polynomial &NonNegative);
  Range rangeOf(const Polynomial &Value) const;
  bool canCompute(ArrayRef<Polynomial> Sums, ArrayRef<Polynomial> Bounds) const;

  std::vector<Range> Ranges;
};

} // namespace loopsmith::assist

#endif

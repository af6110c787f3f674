// The words, numbers and dates in a line that a program printed.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TOKENS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_TOKENS_H

#include "support/Error.h"

#include "llvm/ADT/SmallVector.h"

#include <cmath>

namespace loopsmith::results {

struct Token {
  /// NaN, infinities and the stars of a Fortran field that overflowed are
  /// numbers too.
  enum Class { Word, Mark, Number, Date } Kind = Mark;
  StringRef Text;

  /// The end of a number's text if it is a duration, such as "ms" or "m 3s".
  StringRef Unit = {};
  double Value = 0;
  /// The whole duration, if there is a unit.
  double Seconds = 0;
  /// It has a point or an exponent.
  bool IsFraction = false;
  /// Significant ones, or their worth in decimal.
  unsigned Digits = 0;
  /// The power of ten that the last digit counts.
  int LastPlace = 0;

  bool isFinite() const { return Kind == Number && std::isfinite(Value); }
  bool isValue() const { return Kind == Number || Kind == Date; }
  double lastDigit() const { return std::pow(10.0, LastPlace); }
};

using Tokens = llvm::SmallVector<Token, 16>;

/// White space only separates tokens.
Tokens tokensOf(StringRef Line);

/// "B" for "MB" and for "GiB", and "Flop" for "GFlop".
StringRef withoutMagnitude(StringRef Unit);
/// 1e6 for "MB".
double magnitudeOf(StringRef Unit);

/// A hash that is the same for lines that differ only in numbers and dates.
uint64_t shapeOf(ArrayRef<Token> Line);

/// A long run of hexadecimal digits.
bool looksLikeChecksum(StringRef Word);

} // namespace loopsmith::results

#endif

// Numbers as C and Fortran programs print them.

#ifndef LOOPSMITH_ASSIST_TUNE_PRINTEDNUMBER_H
#define LOOPSMITH_ASSIST_TUNE_PRINTEDNUMBER_H

#include "support/Error.h"

#include <optional>

namespace loopsmith::assist {

struct PrintedNumber {
  StringRef Text;
  double Value = 0;
  /// It has a point or an exponent.
  bool IsFraction = false;
  /// Significant ones, or their worth in decimal.
  unsigned Digits = 0;
};

/// Removes the finite number that \p Text starts with, if there is one.
std::optional<PrintedNumber> takeNumber(StringRef &Text);

} // namespace loopsmith::assist

#endif

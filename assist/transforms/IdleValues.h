// Speculated arithmetic must raise no floating-point exception. So where its
// result is not wanted, it gets the value 1 for each input. These functions
// compute what it then gives, to show that no step divides by zero or the like.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_IDLEVALUES_H
#define LOOPSMITH_ASSIST_TRANSFORMS_IDLEVALUES_H

#include "assist/program/Expr.h"

namespace loopsmith::assist {

/// Whether \p Code can be speculated, given harmless operands.
bool canSpeculate(const Expr &Code);
/// Whether \p Code raises nothing, whatever its operands are.
bool isQuiet(const Expr &Code);
/// The value of a literal, unless it is too large or too small to be harmless.
std::optional<double> harmlessLiteral(const Expr &Code);
/// The value of \p Code for these operands, if computing it raises nothing.
std::optional<double> harmlessResult(const Expr &Code,
                                     ArrayRef<double> Operands);
/// Whether the program, which may round otherwise, gets nearly that \p Result.
bool isReliable(const Expr &Code, double Result);

} // namespace loopsmith::assist

#endif

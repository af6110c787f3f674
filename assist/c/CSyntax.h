// The C text for what transformations add. Arithmetic is done in `long`.

#ifndef LOOPSMITH_ASSIST_C_CSYNTAX_H
#define LOOPSMITH_ASSIST_C_CSYNTAX_H

#include "assist/nest/Syntax.h"

namespace loopsmith::assist {

const Syntax &cSyntax();

/// Signed, and with no operator outside it that binds less than `+`.
Text sumText(const Nest &Source, const Polynomial &Value);

/// The test that \p Value is not negative, as in `n > 0` or `ld >= m`.
Text comparisonText(const Nest &Source, const Polynomial &Value);

} // namespace loopsmith::assist

#endif

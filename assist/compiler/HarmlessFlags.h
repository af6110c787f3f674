// The flags that leave the meaning of a program alone, in every language.

#ifndef LOOPSMITH_ASSIST_COMPILER_HARMLESSFLAGS_H
#define LOOPSMITH_ASSIST_COMPILER_HARMLESSFLAGS_H

#include "assist/compiler/Arguments.h"

namespace loopsmith::assist {

/// Whether it only steers warnings, reports, debug information, linking, the
/// choice of instructions or the optimizer.
bool isHarmlessFlag(const Argument &Flag);

/// Whether this word of a command line lets the compiler round as it likes.
bool loosensRounding(StringRef Word);

} // namespace loopsmith::assist

#endif

// Keeps new code within the file's language. The printers write the builtins of
// GCC and Clang, which need no header. Here they get their standard names if
// the file has the header, and the rest goes under a test for those compilers.

#ifndef LOOPSMITH_ASSIST_C_PORTABILITY_H
#define LOOPSMITH_ASSIST_C_PORTABILITY_H

#include "assist/c/CRegion.h"

namespace loopsmith::assist {

/// Changes \p Lines and the definitions in \p Edits, and includes <stddef.h>
/// if they need it. Returns the operand of an `#if` for the
/// extensions that remain, or nothing.
std::string makePortable(const CRegion &Placed, std::string &Lines,
                         std::vector<Edit> &Edits);

} // namespace loopsmith::assist

#endif

// Which language a file is in, by its name.

#ifndef LOOPSMITH_ASSIST_PROGRAM_EXTENSIONS_H
#define LOOPSMITH_ASSIST_PROGRAM_EXTENSIONS_H

#include "support/Error.h"

namespace loopsmith::assist {

bool isCOrCxxSource(StringRef Path);
bool isCOrCxxHeader(StringRef Path);
bool isFortranSource(StringRef Path);
/// A file that a compiler is given, in any of these languages.
bool isSource(StringRef Path);

} // namespace loopsmith::assist

#endif

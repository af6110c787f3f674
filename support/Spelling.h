// Suggestions for misspelt names.

#ifndef LOOPSMITH_SUPPORT_SPELLING_H
#define LOOPSMITH_SUPPORT_SPELLING_H

#include "support/Error.h"

#include <string>

namespace loopsmith {

/// The end of a message about the unknown name \p Given: "did you mean 'x'?"
/// when one of \p Known is close, or else \p Otherwise, or else the list of
/// them.
std::string suggestName(StringRef Given, ArrayRef<std::string> Known,
                        StringRef Otherwise = "");

/// As in "a, b and c".
std::string joinWithAnd(ArrayRef<std::string> Items);

} // namespace loopsmith

#endif

// The option --function.

#ifndef LOOPSMITH_DRIVER_FUNCTIONFILTER_H
#define LOOPSMITH_DRIVER_FUNCTIONFILTER_H

#include "postlink/image/Image.h"

namespace loopsmith {

Error checkFunctionPattern(StringRef Pattern);

/// Those whose name or symbol matches; all if \p Pattern is empty.
std::vector<const Function *> selectFunctions(const Image &Binary,
                                              StringRef Pattern);

} // namespace loopsmith

#endif

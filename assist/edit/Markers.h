// Comments that a transformation writes, and that the compiled check reads.

#ifndef LOOPSMITH_ASSIST_EDIT_MARKERS_H
#define LOOPSMITH_ASSIST_EDIT_MARKERS_H

#include "llvm/ADT/StringRef.h"

namespace loopsmith::assist {

/// Between these two, the order of the arguments of MIN and MAX cannot show.
inline constexpr llvm::StringLiteral
    AnyOrderBegins = "! Watch for what makes the order in MIN and MAX show.",
    AnyOrderEnds = "! After a NaN or zeros of both signs, run it as written.";

} // namespace loopsmith::assist

#endif

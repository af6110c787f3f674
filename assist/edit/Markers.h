// Comments that a transformation writes, and that the compiled check reads.

#ifndef LOOPSMITH_ASSIST_EDIT_MARKERS_H
#define LOOPSMITH_ASSIST_EDIT_MARKERS_H

#include "llvm/ADT/StringRef.h"

namespace loopsmith::assist {

/// Between these two, the order of the arguments of MIN and MAX cannot show.
inline constexpr llvm::StringLiteral
    AnyOrderBegins =
        "! A reordered MIN or MAX can differ for a NaN or a signed "
        "zero: note those.",
    AnyOrderEnds = "! If there was one, run the loop again as it was written.";

} // namespace loopsmith::assist

#endif

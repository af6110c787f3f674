#ifndef LOOPSMITH_ASSIST_TRANSFORMS_SPECIALIZE_H
#define LOOPSMITH_ASSIST_TRANSFORMS_SPECIALIZE_H

#include "assist/legality/Version.h"
#include "assist/transforms/Directive.h"

namespace loopsmith::assist {

/// Adds to \p Into a copy of \p Base for each combination of the values that \p
/// What names.
Error specialize(const Version &Base, const Directive &What,
                 std::vector<Version> &Into);

} // namespace loopsmith::assist

#endif

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_SPECIALIZE_H
#define LOOPSMITH_ASSIST_TRANSFORMS_SPECIALIZE_H

#include "assist/legality/Version.h"
#include "assist/transforms/Directive.h"

namespace loopsmith::assist {

/// The search takes a larger value for a size of the problem, and never fixes
/// it.
constexpr int64_t LargestStructuralValue = 64;

/// Adds to \p Into a copy of \p Base for each combination of the values that \p
/// What names.
Error specialize(const Version &Base, const Directive &What,
                 std::vector<Version> &Into);

} // namespace loopsmith::assist

#endif

// Reads in a loop's source what its findings should name.

#ifndef LOOPSMITH_ASSIST_ADVICE_LOOPFACTS_H
#define LOOPSMITH_ASSIST_ADVICE_LOOPFACTS_H

#include "analysis/experiment/SourceFacts.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

/// \p Line is that of the loop, or of a statement in it that the compiler makes
/// a loop of, as it does of SUM. Absent if the program model does not cover the
/// loop.
std::optional<SourceFacts> readLoopFacts(const SourceUnit &Unit, size_t Loop,
                                         unsigned Line);

} // namespace loopsmith::assist

#endif

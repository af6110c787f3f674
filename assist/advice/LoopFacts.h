// Reads in a loop's source what its findings should name.

#ifndef LOOPSMITH_ASSIST_ADVICE_LOOPFACTS_H
#define LOOPSMITH_ASSIST_ADVICE_LOOPFACTS_H

#include "analysis/experiment/SourceFacts.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

/// Absent if the program model does not cover the loop.
std::optional<SourceFacts> readLoopFacts(const SourceUnit &Unit, size_t Loop);

} // namespace loopsmith::assist

#endif

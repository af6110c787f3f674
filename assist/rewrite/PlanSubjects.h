// Finds in a source the loop, function or line that a plan's entry means.

#ifndef LOOPSMITH_ASSIST_REWRITE_PLANSUBJECTS_H
#define LOOPSMITH_ASSIST_REWRITE_PLANSUBJECTS_H

#include "assist/rewrite/Plan.h"

namespace loopsmith::assist {

/// \p Step, one of those of \p Entry, with its subject in \p Unit.
Expected<Request> locate(const PlanEntry &Entry, Request Step,
                         const SourceUnit &Unit);

/// Whether \p Unit has a function in the entry's file.
bool hasCodeOf(const PlanEntry &Entry, const SourceUnit &Unit);

} // namespace loopsmith::assist

#endif

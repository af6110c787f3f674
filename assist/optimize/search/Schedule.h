// Gives an OpenMP loop another schedule.
//
//   #pragma omp parallel for   =>   #pragma omp parallel for schedule(dynamic)
//
// Iterations then go to other threads, so nothing may depend on which thread
// runs one, or on what that thread ran before.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_SCHEDULE_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_SCHEDULE_H

#include "assist/optimize/workspace/SourceWords.h"
#include "assist/program/SourceUnit.h"

namespace loopsmith::assist {

bool isSchedule(StringRef Text);

/// For the directive at or next to \p Where, in the file whose text is \p Text.
/// With \p MayRound, sums may change their order.
Expected<Edit> addSchedule(StringRef Schedule, const SourcePosition &Where,
                           StringRef Text, const SourceUnit &Unit,
                           const SourceWords &Code, bool MayRound);

} // namespace loopsmith::assist

#endif

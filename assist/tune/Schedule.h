// Gives an OpenMP loop another schedule.
//
//   #pragma omp parallel for   =>   #pragma omp parallel for schedule(dynamic)
//
// Iterations then go to other threads, so nothing may depend on which thread
// runs one, or on what that thread ran before.

#ifndef LOOPSMITH_ASSIST_TUNE_SCHEDULE_H
#define LOOPSMITH_ASSIST_TUNE_SCHEDULE_H

#include "assist/nest/Frontend.h"
#include "assist/tune/SourceWords.h"

namespace loopsmith::assist {

bool isSchedule(StringRef Clause);

/// For the directive at or next to \p Where, in the file whose text is \p Text.
/// With \p MayRound, sums may change their order.
Expected<Edit> addSchedule(StringRef Clause, const SourcePosition &Where,
                           StringRef Text, const SourceUnit &Unit,
                           const SourceWords &Code, bool MayRound);

} // namespace loopsmith::assist

#endif

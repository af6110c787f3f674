// Dates and times of day, and whether they tell when a run took place.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_DATES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_RESULTS_DATES_H

#include "support/Error.h"

#include <ctime>

namespace loopsmith::results {

/// The length of the date or time that \p Text starts with, or 0. Examples are
/// "2031-05-17T09:30:00Z", "09:30:00.25" and "Sat May 17 09:30:00 UTC 2031".
size_t dateLength(StringRef Text);

/// Whether \p Text holds the year and the day of today or of yesterday. A
/// simulated date does not.
bool mentionsToday(StringRef Text, time_t Now = time(nullptr));

/// The step of one second in \p Value if that is the present time, as a count
/// since 1970. Otherwise 0.
double secondOfTimestamp(double Value);

/// Whether \p Value is a recent reading of the monotonic clock, or a recent
/// time of day written as hhmmss.
bool isRecentClockReading(double Value);

} // namespace loopsmith::results

#endif

// The date, and clocks for measuring.

#ifndef LOOPSMITH_SUPPORT_CLOCKS_H
#define LOOPSMITH_SUPPORT_CLOCKS_H

#include <string>

namespace loopsmith {

/// As in "2026-01-31T12:00:00Z".
std::string currentDate();

/// Seconds on a clock that never steps back.
double monotonicSeconds();
/// The CPU time that the calling thread has used.
double threadCpuSeconds();

} // namespace loopsmith

#endif

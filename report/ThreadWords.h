// What the reports of `optimize` say about threads.

#ifndef LOOPSMITH_REPORT_THREADWORDS_H
#define LOOPSMITH_REPORT_THREADWORDS_H

#include "analysis/experiment/Optimization.h"

namespace loopsmith {

/// Sentences on what threads have gained and how they were checked, or on what
/// they could be tried on. May be empty.
std::string threadsOf(const Optimization &Result);

} // namespace loopsmith

#endif

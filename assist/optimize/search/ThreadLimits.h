// What the machine, MPI and the program itself allow of new threads.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_THREADLIMITS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_THREADLIMITS_H

#include "assist/optimize/evaluate/Bench.h"
#include "assist/optimize/evaluate/Evaluator.h"

namespace loopsmith::assist {

/// The most threads that each process of \p Run has cores for.
unsigned coresPerProcess(const Experiment &Run);

/// The change that has MPI started for a program with threads. It has no parts
/// if none is needed. Fails with the reason if the program may get no threads.
Expected<Change> prepareForThreads(const Bench &Runner);

/// Notes which of \p Nests could get threads.
void findPossibleThreads(ArrayRef<HotNest> Nests, const Permissions &Granted,
                         ThreadOutcome &Into);

} // namespace loopsmith::assist

#endif

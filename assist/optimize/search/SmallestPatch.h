// Finds the shortest patch that has nine tenths of the speed of the fastest.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_SMALLESTPATCH_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_SMALLESTPATCH_H

#include "assist/optimize/search/Beam.h"
#include "assist/optimize/search/Contest.h"

namespace loopsmith::assist {

/// Proves and checks it as any patch, and puts it in \p Result. Does nothing if
/// it would be hardly shorter than that of \p Program, or if time is short.
Error findSmallestPatch(Evaluator &Eval, Contest &Program,
                        ArrayRef<HotNest> Nests, std::deque<Beam> &Beams,
                        const ProgressHook &Progress, Optimization &Result);

} // namespace loopsmith::assist

#endif

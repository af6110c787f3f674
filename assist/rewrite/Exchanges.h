// Carries out `overlap`, whose subject is a run of statements and not a loop.

#ifndef LOOPSMITH_ASSIST_REWRITE_EXCHANGES_H
#define LOOPSMITH_ASSIST_REWRITE_EXCHANGES_H

#include "assist/rewrite/Project.h"

namespace loopsmith::assist {

/// Adds a nest to \p Nests for each of \p Requests that no earlier one covers.
/// \p Unit is the compilation \p Command of \p Job.
void rewriteExchanges(const RewriteJob &Job, const CompileCommand &Command,
                      const SourceUnit &Unit, ArrayRef<Request> Requests,
                      std::vector<NestRewrite> &Nests);

} // namespace loopsmith::assist

#endif

// Refuses the requests of a rewrite that its compiled code speaks against.

#ifndef LOOPSMITH_ASSIST_REWRITE_PROJECTCHECK_H
#define LOOPSMITH_ASSIST_REWRITE_PROJECTCHECK_H

#include "assist/rewrite/Project.h"

namespace loopsmith::assist {

/// What the compiled code shows is among the refusals.
Expected<ProjectRewrite> rewriteAndCheck(RewriteJob Job);

/// Checks one nest, before it is taken into a rewrite. \p Changed has the
/// texts that its edits are for, where they are not those of the files. Gives
/// the cause, if it is refused.
Expected<std::optional<std::string>>
checkNest(const RewriteJob &Job, const NestRewrite &Nest, Overlay Changed);

} // namespace loopsmith::assist

#endif

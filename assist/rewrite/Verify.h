// Compiles a rewrite and its original, and analyses the loops of both.

#ifndef LOOPSMITH_ASSIST_REWRITE_VERIFY_H
#define LOOPSMITH_ASSIST_REWRITE_VERIFY_H

#include "analysis/experiment/Verification.h"
#include "assist/rewrite/Project.h"

namespace loopsmith::assist {

/// Fails if either does not compile.
Expected<std::vector<VerifiedPart>> verify(const ProjectRewrite &Rewritten);

} // namespace loopsmith::assist

#endif

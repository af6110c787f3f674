// What a rewrite does, why it is safe and when it runs, for a reader of its
// patch.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_EXPLANATION_H
#define LOOPSMITH_ASSIST_TRANSFORMS_EXPLANATION_H

#include "assist/transforms/Transformation.h"

namespace loopsmith::assist {

/// What holds for every use of a directive.
struct DirectiveText {
  const char *Name;
  /// Starts a commit's subject, and is followed by "in" and a function.
  const char *Title;
  const char *Does, *WhySafe;
};

/// Null if there is no such directive.
const DirectiveText *explainDirective(StringRef Name);

/// What must hold for \p In to run, as in "n >= 64, and a and b do not
/// overlap". Empty if it always does.
std::string describeGuard(const Version &In);

} // namespace loopsmith::assist

#endif

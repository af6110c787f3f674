// Names that stand in the text, but not among the expressions that were read:
// in a type, as in `double w[i + 1]`, in a pragma, or in an argument that a
// macro drops in this build, as `assert` does.

#ifndef LOOPSMITH_ASSIST_C_UNSEENNAMES_H
#define LOOPSMITH_ASSIST_C_UNSEENNAMES_H

#include "assist/c/Effects.h"

namespace loopsmith::assist {

/// Call after recordEffects(), for the text \p Part of \p Code.
void recordUnseenNames(EffectState &State, const clang::Stmt &Code, Span Part,
                       Node &Into);

/// Whether a pragma in \p Part, other than ours, has the word \p Name.
bool isNamedInPragma(const FileText &File, Span Part, StringRef Name);

} // namespace loopsmith::assist

#endif

// Measures the changes that were kept, together and share by share.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_CONFIRMATION_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_CONFIRMATION_H

#include "assist/optimize/evaluate/Evaluator.h"

namespace loopsmith::assist {

/// Fills in the figures, the patches and the outcome. What does not hold is
/// left out; \p Confirmed gets the keys of the rest.
Error confirm(Evaluator &Eval, Optimization &Result,
              std::set<std::string> &Confirmed);

/// For `patch -p1` in the project, once \p Earlier has been applied.
std::string patchOf(const Workspace &Space, const EditsByFile &Edits,
                    EditsByFile Earlier = {});

} // namespace loopsmith::assist

#endif

// Measures the changes that were kept, together and share by share.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_CONFIRMATION_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_CONFIRMATION_H

#include "assist/optimize/evaluate/WholeRuns.h"

namespace loopsmith::assist {

/// As Evaluator::confirm(), by whole runs.
Error confirm(WholeRuns &Whole, ArrayRef<HotNest> Nests, ArrayRef<Change> Kept,
              Optimization &Result, Fates &Into);

/// Gives \p Result the patches of \p Kept, and if there is a build with these
/// alone, the loops before and after them.
void addPatches(const Bench &Runner, ArrayRef<Change> Kept,
                const Build *Patched, Optimization &Result);

/// For `patch -p1` in the project, once \p Earlier has been applied.
std::string patchOf(const Workspace &Space, const EditsByFile &Edits,
                    EditsByFile Earlier = {});

} // namespace loopsmith::assist

#endif

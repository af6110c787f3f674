// Turns changes into patches, each with what a reviewer needs to know of it.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_PATCHES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_PATCHES_H

#include "assist/optimize/evaluate/Bench.h"
#include "assist/optimize/evaluate/Evaluator.h"

namespace loopsmith::assist {

/// For `patch -p1` in the project, once \p Earlier has been applied.
std::string patchOf(const Workspace &Space, const EditsByFile &Edits,
                    EditsByFile Earlier = {});

/// All but its name and its patch.
PatchChange describeRewrite(const Workspace &Space, const HotNest &Hot,
                            const Candidate &Own);
/// Of the lines from \p First to \p Last of \p Text.
std::string digestOfLines(StringRef Text, unsigned First, unsigned Last);

PatchSeries seriesOf(const Workspace &Space, ArrayRef<HotNest> Nests,
                     ArrayRef<Change> Program);

/// Gives \p Result the patches of \p Kept, and if there is a build with these
/// alone, the loops before and after them.
void addPatches(const Bench &Runner, ArrayRef<HotNest> Nests,
                ArrayRef<Change> Kept, const Build *Patched,
                Optimization &Result);

} // namespace loopsmith::assist

#endif

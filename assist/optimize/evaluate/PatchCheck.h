// Looks in a winner's machine code for what the given inputs may not show.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_PATCHCHECK_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_PATCHCHECK_H

#include "assist/optimize/evaluate/Bench.h"
#include "assist/optimize/evaluate/Evaluator.h"

namespace loopsmith::assist {

/// Gives \p Log a verdict and a detail if \p Edits need much more stack, or,
/// without a tolerance, could move the rounding on other inputs.
Error checkMachineCode(Bench &Runner, const EditsByFile &Edits,
                       TriedCandidate &Log);
/// The same for the winners of some nests. Their edits change if the arguments
/// of a minimum or maximum must be written in another way.
Error checkMachineCode(Bench &Runner, ArrayRef<HotNest> Nests,
                       const Winners &Chosen, TriedCandidate &Log);

/// The same for flags, which turned the programs of \p Before into those of
/// \p After, if the results have too few digits to show a change of rounding.
void checkFlags(const Bench &Runner, const Build &Before, const Build &After,
                TriedCandidate &Log);

} // namespace loopsmith::assist

#endif

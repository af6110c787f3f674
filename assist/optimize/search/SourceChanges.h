// Carries out a remedy's directives where they are no chain on one nest: they
// inline, transpose, overlap messages or schedule an OpenMP loop.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_SOURCECHANGES_H
#define LOOPSMITH_ASSIST_OPTIMIZE_SEARCH_SOURCECHANGES_H

#include "assist/optimize/evaluate/Bench.h"
#include "assist/transforms/Steps.h"

namespace loopsmith::assist {

/// Sums are reordered only where results may move.
Permissions permissionsFor(const OptimizeOptions &Options);

/// Fails with a RuleError if a solution applies what is no directive.
Error checkDirectives(const rules::RuleBase &Rules);

/// Edits to the original sources. Fails with the reason for a refusal.
Expected<EditsByFile> rewriteAt(const Bench &Runner, const std::string &File,
                                unsigned Line, const Remedy &Asked);

/// Adds \p More to \p Edits, apart from those that are in it or in \p Kept.
/// Returns false, and adds nothing, if one collides with another.
bool mergeEdits(EditsByFile &Edits, const EditsByFile &More,
                const EditsByFile &Kept);

} // namespace loopsmith::assist

#endif

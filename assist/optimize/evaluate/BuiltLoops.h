// What static analysis says of a version's loops, before it has run.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_BUILTLOOPS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_EVALUATE_BUILTLOOPS_H

#include "analysis/experiment/Optimization.h"
#include "analysis/model/StaticAnalyzer.h"
#include "assist/optimize/evaluate/Bench.h"

namespace loopsmith::assist {

using LinesByFile = std::map<std::string, std::vector<LineRange>>;

/// Those that \p Edits replace, or those that they write.
LinesByFile editedLines(const Workspace &Space, const EditsByFile &Edits,
                        bool Patched);
bool holdsAny(const LinesByFile &Lines, ArrayRef<SourceFrame> Chain);

/// The innermost loops of the functions that are defined in \p Files.
std::vector<StaticLoop> innermostLoops(const Build &Version,
                                       const std::set<std::string> &Files,
                                       const StaticOptions &Options = {});

/// As TriedCandidate::Roadblocks, for those of \p Loops that are on \p Lines.
std::vector<std::string> roadblocksOf(ArrayRef<StaticLoop> Loops,
                                      const LinesByFile &Lines);

/// \p Version was built with \p Edits if \p Patched is set, and else without.
PatchedLoops findPatchedLoops(const Workspace &Space, const Build &Version,
                              const EditsByFile &Edits, bool Patched);

/// If a rule asks for it, builds the project with the other family of compilers
/// and notes in \p Run's loops how far those vectorize them.
Error askOtherCompiler(Bench &Runner, Experiment &Run);

} // namespace loopsmith::assist

#endif

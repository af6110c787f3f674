// Draws an experiment's findings from its sources and its binary together: the
// program model names what each loop does, and the rewriter says which remedies
// are legal.

#ifndef LOOPSMITH_ASSIST_ADVICE_REVIEW_H
#define LOOPSMITH_ASSIST_ADVICE_REVIEW_H

#include "analysis/rules/RuleBase.h"
#include "analysis/trace/RerunOptions.h"
#include "assist/advice/SourceReader.h"

namespace loopsmith::assist {

/// Gives the loops of \p Run that take time and are in \p Unit their
/// SourceFacts.
void describeLoops(const SourceUnit &Unit, Experiment &Run);

/// Reads the races and the team directives of the OpenMP regions that have run.
void describeRegions(SourceReader &Sources, Experiment &Run);

/// If a loop sweeps arrays and this is the run's host, measures how fast the
/// memory is, and bounds the loops' gains by that.
void boundByMemory(Experiment &Run);

/// Does all of the above for the hot sources, and draws the findings again.
/// Each directive is compiled and checked as `rewrite` would do it. A source
/// that cannot be read, or that has changed, is named in its findings.
void reviewRun(Experiment &Run, const rules::RuleBase &Rules,
               std::vector<CompileCommand> Build,
               const ProgressHook &Progress = {});

/// Adds to \p Run, which may be empty, the loops of \p Checked that it lacks,
/// and draws the findings of all. Returns why some sources could not be read.
std::vector<std::string> reviewSources(Experiment &Run,
                                       const rules::RuleBase &Rules,
                                       ArrayRef<CompileCommand> Checked,
                                       std::vector<CompileCommand> Build,
                                       bool Compiles);

} // namespace loopsmith::assist

#endif

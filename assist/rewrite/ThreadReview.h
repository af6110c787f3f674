// Reads the sources behind a run for what it has measured of their threads.

#ifndef LOOPSMITH_ASSIST_REWRITE_THREADREVIEW_H
#define LOOPSMITH_ASSIST_REWRITE_THREADREVIEW_H

#include "analysis/studies/Scaling.h"
#include "assist/compiler/CompileCommand.h"
#include "assist/legality/Races.h"

namespace loopsmith::assist {

/// The races in the user's own directives, with the file of each.
std::vector<std::pair<std::string, Race>> findRaces(const SourceUnit &Unit);

/// Adds to the findings of \p Run: the races of its OpenMP regions, and the
/// directives that would mend the slow ones. A source that cannot be read, or
/// that has changed, is passed over.
void reviewOpenMp(Experiment &Run, ArrayRef<CompileCommand> Commands);

/// Says of each serial loop of \p Study whether it can get threads.
void reviewSerialLoops(ScalingStudy &Study, ArrayRef<Experiment> Runs);

} // namespace loopsmith::assist

#endif

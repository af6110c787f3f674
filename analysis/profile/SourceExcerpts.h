// The source text that an experiment keeps, so that it outlives the sources.

#ifndef LOOPSMITH_ANALYSIS_PROFILE_SOURCEEXCERPTS_H
#define LOOPSMITH_ANALYSIS_PROFILE_SOURCEEXCERPTS_H

#include "analysis/experiment/Experiment.h"

namespace loopsmith {

/// Fills in Run.Sources with the lines in and around the loops.
void keepSources(Experiment &Run);

} // namespace loopsmith

#endif

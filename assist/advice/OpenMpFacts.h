// Reads the user's OpenMP for races, and for the directives that are legal on
// it.

#ifndef LOOPSMITH_ASSIST_ADVICE_OPENMPFACTS_H
#define LOOPSMITH_ASSIST_ADVICE_OPENMPFACTS_H

#include "analysis/experiment/Experiment.h"
#include "assist/transforms/RewriteUnit.h"

namespace loopsmith::assist {

/// The races in the user's own directives.
std::vector<SourceRace> findRaces(const SourceUnit &Unit);

/// Adds to the races and the team directives of \p Run. If it has run, only its
/// notable regions get directives.
void readOpenMpFacts(const SourceUnit &Unit, Experiment &Run);

/// Nothing if the directive \p Text is accepted on the loop.
std::optional<std::string> refusalOn(const SourceUnit &Unit, size_t Loop,
                                     StringRef Text,
                                     const Permissions &Granted = {});

} // namespace loopsmith::assist

#endif

// What the timings and checks of a race or a proof say about each version.

#ifndef LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_VERDICTS_H
#define LOOPSMITH_ASSIST_OPTIMIZE_INPLACE_VERDICTS_H

#include "assist/optimize/evaluate/Evaluator.h"
#include "assist/optimize/inplace/Race.h"

namespace loopsmith::assist {

/// The versions of a proof.
constexpr unsigned Originals[] = {0, 2}, Rewritten[] = {1, 3};

/// Adds the count of checks, and the rejection if there is one.
void copyChecks(const TriedCandidate &From, TriedCandidate &To);

/// Those that need more rounds. A version that moves last digits is no rival of
/// the others.
VersionSet undecidedInRace(const Lane &Ran);
/// \p IsOpen says that it was undecided when the race of \p Seconds ended.
void judgeChallenger(const Lane &Ran, unsigned Version, bool IsOpen,
                     const Candidate *Leader, double Seconds,
                     TriedCandidate &Log);

VersionSet undecidedInProof(const Lane &Ran);
/// Kept, NoGain or Inconclusive.
TriedCandidate::Kind judgeProof(const Standings &Table);

} // namespace loopsmith::assist

#endif

// What OpenMP's rules say about the variables and the threads of a region.

#ifndef LOOPSMITH_ASSIST_LEGALITY_THREADS_H
#define LOOPSMITH_ASSIST_LEGALITY_THREADS_H

#include "assist/legality/Proof.h"

namespace loopsmith::assist {

/// Whether one of the pragmas of \p Code is such that all threads of the team
/// around it must meet it.
bool synchronizes(const Stmt &Code);
/// The pragma that deals the iterations of \p Loop out to threads, or null.
const Pragma *worksharingOf(const Stmt &Loop);
/// Whether \p Name is in a clause of this kind.
bool isListed(const Region &Source, const Pragma &Mark, Clause::Kind Wanted,
              const Variable &Named);

/// Whether \p Code calls nothing but functions that print, or that tell the
/// time.
bool onlyPrints(const Stmt &Code);

/// The statements from the procedure's body down to \p Inner, which is the
/// last.
std::vector<const Stmt *> statementsAround(const Region &Source,
                                           const Node &Inner);
/// Whether each thread has its own \p Named in the last of \p Around. Outside
/// any team, that holds for what a call of the procedure has to itself.
bool isThreadPrivate(const Region &Source, ArrayRef<const Stmt *> Around,
                     const Variable &Named);
/// In Fortran, a loop makes its variable private in all of its team's code.
/// Gives one that other code needs, and that \p In has no loop for; or null.
const Variable *findLostPrivate(const Proof &In);

/// The local variables that the threads around the region share and assign.
VariableSet writtenByOtherThreads(const Region &Source);

/// Proves that the first \p Loops loops from \p Outer may deal out their
/// iterations anew as \p Mark says, or run them in vectors. Returns the
/// variables that each thread or lane needs for itself.
Expected<std::vector<VariablePtr>> requireParallel(Proof &In, const Node &Outer,
                                                   unsigned Loops,
                                                   const Pragma &Mark);
/// The constructs of the region that all the threads around it must meet.
std::vector<const Node *> teamConstructsOf(const Region &Source);
/// Whether the threads that run the region must take one branch, and could find
/// different outcomes for the guard.
bool needsAgreement(const Proof &In);

/// Fails unless all threads of the team come to the region, and so can agree
/// there.
Error requireAgreement(const Region &Source);

} // namespace loopsmith::assist

#endif

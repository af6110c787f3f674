// Where the threads of a team wait for each other, and what needs that.

#ifndef LOOPSMITH_ASSIST_LEGALITY_BARRIERS_H
#define LOOPSMITH_ASSIST_LEGALITY_BARRIERS_H

#include "assist/legality/Dependence.h"

namespace loopsmith::assist {

/// Whether all threads of the team wait at the end of \p Code.
bool endsInBarrier(const Stmt &Code);
/// Whether all threads have finished their writes to shared memory when one
/// gets to the last of \p Around.
bool followsBarrier(const Region &Source, std::vector<const Stmt *> Around);

/// Whether the threads around \p At share its memory, and mean the same by its
/// subscripts.
bool isCommonToThreads(const Region &Source, const Site &At);
/// The accesses at or below \p Top, apart from those to a thread's own
/// variables.
std::vector<Site> sharedSitesOf(const Proof &In, const Node &Top);

/// Whether its schedule has no chunk, or a number for one.
bool hasFixedChunk(const Pragma &Mark);

/// Whether two neighbouring loops have static schedules, or none, under which
/// the same thread runs the same iteration of each.
bool haveSameShares(const Node &First, const Node &Second);
/// A dependence of \p Later on \p Earlier that only a barrier keeps in order.
/// They are in \p First and \p Second, which are statements of one block.
std::optional<Dependence>
findDependenceAcrossThreads(Proof &In, const Node &First, const Site &Earlier,
                            const Node &Second, const Site &Later);

} // namespace loopsmith::assist

#endif

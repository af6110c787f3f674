// Subscripts that run past their dimension and into the next. No language
// allows that, but old programs walk all of an array as `a(i,1)` or `a[0][k]`.

#ifndef LOOPSMITH_ASSIST_LEGALITY_WALKS_H
#define LOOPSMITH_ASSIST_LEGALITY_WALKS_H

#include "assist/legality/Sites.h"

namespace loopsmith::assist {

/// Whether subscript \p Index may move while the next slower one stands still.
bool looksLikeWalk(const Region &Source, const SubscriptList &Subscripts,
                   unsigned Index);

/// The dimensions that the subscripts of \p At may leave. With \p Beside, only
/// those where that could make the two accesses meet.
std::vector<Dimension> findWalks(Proof &In, const Site &At,
                                 const Site *Beside = nullptr);

/// \p At without the subscripts that \p Walks make meaningless.
Site withoutWalks(const Region &Source, Site At, ArrayRef<Dimension> Walks);

/// Has the guard test that \p At stays inside each of \p Walks.
Error requireInside(Proof &In, const Site &At, ArrayRef<Dimension> Walks);

} // namespace loopsmith::assist

#endif

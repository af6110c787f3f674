// The extents of arrays in terms that a call can compare, to tell whether a
// dummy argument has the shape of what is passed for it.

#ifndef LOOPSMITH_ASSIST_FORTRAN_EXTENTS_H
#define LOOPSMITH_ASSIST_FORTRAN_EXTENTS_H

#include "assist/fortran/ArrayMentions.h"

namespace loopsmith::assist::fortran {

/// The list of bounds that \p Procedure gives \p Array, or null.
const Tree *findBounds(const Tree &Procedure, const Entity &Array);

/// Of the dummy argument that \p At declares. See ArrayLayout::Extents.
SubscriptList extentsOfDummy(const Mention &At);

/// Fills in what \p Call, in the procedure \p Caller, passes as \p Array.
void describeCall(const Tree *Caller, const Tree &Call, const Entity &Array,
                  ArrayLayout::Link &Into);

} // namespace loopsmith::assist::fortran

#endif

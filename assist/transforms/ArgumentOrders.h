// gfortran picks the order of the arguments of MIN and MAX anew for each copy
// of a statement, and the order decides the result for a NaN or for zeros of
// both signs. If the compiled check finds a copy with another order than the
// original's, the copy is written in another way and compiled again:
//
//   min(a, b)        min((a), (b))        min((b), (a))
//
// The parentheses make the order in which the arguments are written count.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_ARGUMENTORDERS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_ARGUMENTORDERS_H

#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// How often the statement on each line of the original has been written anew.
using ArgumentOrders = std::map<unsigned, unsigned>;

/// So many times a rewrite is compiled again.
constexpr unsigned MostArgumentOrders = 8;

Rewrite withArgumentOrders(Rewrite Result, const ArgumentOrders &Orders);

} // namespace loopsmith::assist

#endif

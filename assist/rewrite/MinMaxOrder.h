// Finds where a patch may make a minimum or maximum pick its other argument.
//
// `maxsd` gives its second operand if either is a NaN, or if they are zeros of
// both signs. Compilers take Fortran's MAX and C's `fmax` for commutative, so
// the order of the operands depends on the code around them. A statement keeps
// its results if all its machine code, old and new, has one order.

#ifndef LOOPSMITH_ASSIST_REWRITE_MINMAXORDER_H
#define LOOPSMITH_ASSIST_REWRITE_MINMAXORDER_H

#include "assist/rewrite/Rounding.h"

namespace loopsmith::assist {

/// Whether the compiler may have chosen the order of some step's arguments.
bool hasFreeOrder(const ObjectFacts &Facts, const RoundingFreedom &Freedom);

/// gfortran makes the same instruction of MAX and of an `if`, whose order it
/// keeps. Only MAX has it in the original's \p Unoptimized build, so that rules
/// out the other statements if it is given.
std::vector<CodeChange>
compareMinMaxOrder(const ObjectFacts &Old, const ObjectFacts &New,
                   std::map<std::string, LineOrigins> &Origins,
                   const RoundingFreedom &Freedom,
                   const ObjectFacts *Unoptimized = nullptr);

} // namespace loopsmith::assist

#endif

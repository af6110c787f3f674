// Splits a subscript such as i*n + j by its strides.

#ifndef LOOPSMITH_ASSIST_LEGALITY_LINEARIZED_H
#define LOOPSMITH_ASSIST_LEGALITY_LINEARIZED_H

#include "assist/legality/Sites.h"

namespace loopsmith::assist {

/// The strides that are not constants, in a guess at their order: largest
/// first.
std::vector<Polynomial> stridesOf(ArrayRef<Site> Sites, size_t Dimension);
/// Takes from \p Rest the multiples of \p Stride, and returns their number.
Polynomial takeMultiples(const Region &Source, Polynomial &Rest,
                         const Polynomial &Stride);

} // namespace loopsmith::assist

#endif

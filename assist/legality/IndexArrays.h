// What a guard can learn by reading an index array once: the least and the
// greatest index, or that no index occurs twice. For `x[idx[i]]` it runs
//
//   idx_min = idx[0];  idx_max = idx[0];
//   for (long at = 0; at < n; at++) {
//     if (idx[at] < idx_min) idx_min = idx[at];
//     if (idx[at] > idx_max) idx_max = idx[at];
//   }
//
// A scan always covers the whole region as it was written, so one serves all
// later steps.

#ifndef LOOPSMITH_ASSIST_LEGALITY_INDEXARRAYS_H
#define LOOPSMITH_ASSIST_LEGALITY_INDEXARRAYS_H

#include "assist/legality/Sites.h"
#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Whether a subscript of \p What has an element of an index array in it.
bool usesIndexArray(const Region &Source, const Access &What);

/// No array that fits in memory has a subscript of more bits.
constexpr unsigned SubscriptBits = 36;

/// The greatest value of \p Subscript in \p Where, or with \p Upper false the
/// least. The guard reads the index arrays and lists that it depends on. \p
/// Where has the loops of the region as it was written.
Expected<Polynomial> limitWithIndexes(Proof &In, Polynomial Subscript,
                                      const Domain &Where, bool Upper);

/// Has the guard test that the elements \p First and \p Second of an index
/// array are equal only if their subscripts are.
Error requireDistinctIndexes(Proof &In, SymbolId First, SymbolId Second);

} // namespace loopsmith::assist

#endif

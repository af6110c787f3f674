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

/// \p Subscript, with each element of an index array, and each place in a list,
/// at the end of its range that makes the subscript greatest, or with \p Upper
/// false least. \p At is a site of the region as it was written.
Expected<Polynomial> withIndexLimits(Proof &In, Polynomial Subscript,
                                     const Site &At, bool Upper);

/// Has the guard test that the elements \p First and \p Second of an index
/// array are equal only if their subscripts are.
Error requireDistinctIndexes(Proof &In, SymbolId First, SymbolId Second);

} // namespace loopsmith::assist

#endif

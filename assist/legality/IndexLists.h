// Lists of varying length, such as the rows of a sparse matrix or an atom's
// neighbours. The memory between two lists may hold anything, so a guard finds
// the least and the greatest index by running the same loops as the region:
//
//   for (long at = 0; at < n; at++)
//     for (long at_ = row[at]; at_ < row[at + 1]; at_++) {
//       if (col[at_] < col_min) col_min = col[at_];
//       if (col[at_] > col_max) col_max = col[at_];
//     }

#ifndef LOOPSMITH_ASSIST_LEGALITY_INDEXLISTS_H
#define LOOPSMITH_ASSIST_LEGALITY_INDEXLISTS_H

#include "assist/legality/Sites.h"

namespace loopsmith::assist {

/// Whether a subscript of \p Array in the region as it was written has the
/// variable of a loop over a list.
bool isInLists(const Region &Source, StorageId Array);

/// Gives the symbol for the least value of an element in a list's limits.
using LeastFinder = llvm::function_ref<std::optional<SymbolId>(SymbolId)>;

/// The symbol for the least value that the element \p Index has where \p Load
/// runs. \p Load reads or uses it, and is one of \p Sites, which are all those
/// of the region as it was written.
std::optional<SymbolId> scanLists(const Region &Source, ArrayRef<Site> Sites,
                                  SymbolId Index, const Site &Load,
                                  LeastFinder LeastOf);

} // namespace loopsmith::assist

#endif

// The parts of a guard's pass over an index array: its variables, its symbols
// and its code.

#ifndef LOOPSMITH_ASSIST_LEGALITY_INDEXSCANS_H
#define LOOPSMITH_ASSIST_LEGALITY_INDEXSCANS_H

#include "assist/legality/Sites.h"
#include "assist/legality/Version.h"

namespace loopsmith::assist {

/// Another element of the array that \p Like is one of. Null if it cannot be
/// spelled before the region.
ExprPtr elementAt(const Region &Source, const Symbol &Like,
                  ArrayRef<Polynomial> Subscripts);
/// The variable of a scan's loop that has \p Depth loops around it.
SymbolId scanCounter(const Region &Source, size_t Depth);
/// Names the results of \p Made, unless there is such a scan already. Returns
/// the symbol of the first.
SymbolId addScan(const Region &Source, const Symbol &Element, IndexScan Made);
SymbolId resultOf(const Region &Source, const Symbol &Element,
                  const std::shared_ptr<const IndexScan> &Scan, size_t Number);

/// Two loops may count with one variable, so their limits are compared.
bool haveSameLimits(const LoopBounds &A, const LoopBounds &B);
/// A scan runs before the tests for overlap. So what tells it where to read
/// must be out of the reach of all writes among \p Sites but those of real
/// numbers.
bool isSteady(const Region &Source, ArrayRef<Site> Sites, SymbolId Id);

/// Declares the results of all scans that the guards of \p Result make.
std::vector<Stmt> declareScanResults(const Rewrite &Result);
std::vector<Stmt> statementsOf(const Region &Source, const IndexScan &Scan);

} // namespace loopsmith::assist

#endif

// Whether different names may be the same memory, and the tests that tell.

#ifndef LOOPSMITH_ASSIST_LEGALITY_ALIASING_H
#define LOOPSMITH_ASSIST_LEGALITY_ALIASING_H

#include "assist/legality/Proof.h"

namespace loopsmith::assist {

/// Makes sure that no write in the region changes the value of \p Id under
/// another name.
Error requireUnchanged(Proof &In, SymbolId Id);

/// Whether \p Value has a symbol that a write under another name may change.
bool hasExposedSymbol(const Region &Source, const Polynomial &Value);

/// Whether such a symbol of \p Left or \p Right cancels in \p Result. The two
/// may have read it at different times, and no later check would see it.
bool cancelsExposedSymbol(const Region &Source, const Polynomial &Left,
                          const Polynomial &Right, const Polynomial &Result);

/// Makes sure that the model of \p Top is the whole truth: nothing in it is
/// beyond the model, integers do not wrap, symbols keep their values, and what
/// it writes under one name it touches under no other. Dependences are then
/// between accesses to one storage only.
Error requireExactModel(Proof &In, const Node &Top);

/// The same for \p Parts together.
Error requireExactModel(Proof &In, ArrayRef<const Node *> Parts);

/// Those of the region, and those at or below \p Top.
std::vector<Hazard> hazardsOf(const Region &Source, const Node &Top);

/// Fails, naming the first hazard in \p Top that rules out \p Wanted.
Error requireNoHazard(const Proof &In, const Node &Top, Hazard::Limit Wanted);

} // namespace loopsmith::assist

#endif

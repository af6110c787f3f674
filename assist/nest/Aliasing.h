// Whether different names may be the same memory, and the tests that tell.

#ifndef LOOPSMITH_ASSIST_NEST_ALIASING_H
#define LOOPSMITH_ASSIST_NEST_ALIASING_H

#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// Makes sure that no write in the nest changes the value of \p Id under
/// another name.
Error requireUnchanged(Version &In, SymbolId Id);

/// Whether \p Value has a symbol that a write under another name may change.
bool hasExposedSymbol(const Nest &Source, const Polynomial &Value);

/// Whether such a symbol of \p Left or \p Right cancels in \p Result. The two
/// may have read it at different times, and no later check would see it.
bool cancelsExposedSymbol(const Nest &Source, const Polynomial &Left,
                          const Polynomial &Right, const Polynomial &Result);

/// Makes sure that the model of \p Top is the whole truth: nothing in it is
/// beyond the model, integers do not wrap, symbols keep their values, and what
/// it writes under one name it touches under no other. Dependences are then
/// between accesses to one storage only.
Error requireExactModel(Version &In, const Node &Top);

/// Fails, naming the first hazard in \p Top that rules out \p Wanted.
Error requireNoHazard(const Version &In, const Node &Top, Hazard::Limit Wanted);

} // namespace loopsmith::assist

#endif

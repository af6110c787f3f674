// Whether different names may be the same memory, and the tests that tell.

#ifndef LOOPSMITH_ASSIST_NEST_ALIASING_H
#define LOOPSMITH_ASSIST_NEST_ALIASING_H

#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// Makes sure that no write in the nest changes the value of \p Id under
/// another name.
Error requireUnchanged(Version &In, SymbolId Id);

/// Makes sure that the model of \p Top is the whole truth: nothing in it is
/// beyond the model, integers do not wrap, symbols keep their values, and what
/// it writes under one name it touches under no other. Dependences are then
/// between accesses to one storage only.
Error requireExactModel(Version &In, const Node &Top);

/// Fails, naming the first hazard in \p Top that rules out \p Wanted.
Error requireNoHazard(const Version &In, const Node &Top, Hazard::Limit Wanted);

} // namespace loopsmith::assist

#endif

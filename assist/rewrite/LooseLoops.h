// Finds where a patch may change the order of a sum that a directive, such as
// `omp simd reduction`, leaves to the compiler.
//
// That order depends on the code that is inlined into the loop, and on what the
// compiler knows where the loop itself is inlined. So the loop must have no
// rewritten code, and the same arithmetic at the same widths as before.

#ifndef LOOPSMITH_ASSIST_REWRITE_LOOSELOOPS_H
#define LOOPSMITH_ASSIST_REWRITE_LOOSELOOPS_H

#include "assist/rewrite/CompiledCheck.h"
#include "assist/rewrite/LineOrigins.h"
#include "assist/rewrite/ObjectFacts.h"

namespace loopsmith::assist {

std::vector<CodeChange>
compareLooseLoops(const ObjectFacts &Old, const ObjectFacts &New,
                  std::map<std::string, LineOrigins> &Origins,
                  ArrayRef<LooseRounding::Loop> Loops);

} // namespace loopsmith::assist

#endif

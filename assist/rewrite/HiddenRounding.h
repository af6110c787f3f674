// Finds changes of rounding that a comparison by lines cannot see, because one
// side has no instruction with that line.
//
// A compiler that comes to know `n` rounds the product in `n * 0.1 + c` by
// itself, and may then leave no instruction at all. GCC does the like for
// `exp(n * 0.1)` and for complex products. And LLVM gives no line to what it
// hoists out of a loop, while flang fuses by where that ends up.

#ifndef LOOPSMITH_ASSIST_REWRITE_HIDDENROUNDING_H
#define LOOPSMITH_ASSIST_REWRITE_HIDDENROUNDING_H

#include "assist/rewrite/Rounding.h"

namespace loopsmith::assist {

std::vector<CodeChange>
findHiddenRounding(const ObjectFacts &Old, const ObjectFacts &New,
                   std::map<std::string, LineOrigins> &Origins,
                   const RoundingFreedom &Freedom);

} // namespace loopsmith::assist

#endif

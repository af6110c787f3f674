// Finds changes of fused operations that a comparison by lines cannot see,
// because one side has no instruction with that line.
//
// A compiler that comes to know `n` rounds the product in `n * 0.1 + c` by
// itself, and may then leave no instruction at all. And LLVM gives no line to
// what it hoists out of a loop, while flang fuses by where that ends up.

#ifndef LOOPSMITH_ASSIST_REWRITE_HIDDENFUSION_H
#define LOOPSMITH_ASSIST_REWRITE_HIDDENFUSION_H

#include "assist/rewrite/Rounding.h"

namespace loopsmith::assist {

std::vector<CodeChange>
findHiddenFusion(const ObjectFacts &Old, const ObjectFacts &New,
                 std::map<std::string, LineOrigins> &Origins,
                 const RoundingFreedom &Freedom);

} // namespace loopsmith::assist

#endif

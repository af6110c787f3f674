// no_alias: tests that the arrays do not overlap, then tells the compiler so.

#include "assist/nest/Aliasing.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

Error noAlias(Version &In, const Step &Request) {
  if (!Request.What.Arguments.empty())
    return refuse("bad-directive", "no_alias takes no arguments");
  if (Error Failed = requireExactModel(In, In.Top))
    return Failed;
  if (In.When.disjointRanges().empty())
    return refuse("nothing-to-do", "no two arrays of this loop can overlap, so "
                                   "there is nothing to tell the compiler");
  if (!std::exchange(In.Restrict, true))
    In.Notes.emplace_back("arrays marked as not overlapping");
  return Error::success();
}

} // namespace loopsmith::assist

// no_alias: tests that the arrays do not overlap, then tells the compiler so.

#include "assist/nest/Aliasing.h"
#include "assist/nest/Overlap.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

/// Compilers do not know that containers own their elements.
static bool leavesDoubt(const Version &In) {
  std::vector<Site> Sites = sitesOf(In, In.Top);
  for (const Site &A : Sites)
    for (const Site &B : Sites)
      if (A.What.writes() && A.What.Target != B.What.Target &&
          (In.Source->Storages[A.What.Target].isOwned() || In.Allows.Ignores) &&
          mayOverlap(*In.Source, A.What.Target, B.What.Target))
        return true;
  return !In.When.disjointRanges().empty();
}

/// Without `restrict`, the next best is to say what follows from it. Fails if
/// that is nothing.
static Error markInnermostLoops(Version &In) {
  std::vector<Node *> Innermost;
  forEachNode(In.Top, [&](Node &Each) {
    if (Each.Kind != Node::Loop)
      return;
    if (!Innermost.empty() && contains(*Innermost.back(), Each))
      Innermost.pop_back();
    Innermost.push_back(&Each);
  });
  std::optional<std::string> Cause;
  bool Marked = false;
  for (Node *Loop : Innermost) {
    if (Error Failed = markIndependent(In, *Loop))
      Cause = toString(std::move(Failed));
    else
      Marked = true;
  }
  if (!Marked)
    return Cause ? failure(*Cause) : noTarget();
  In.Notes.emplace_back("inner loops marked as free of overlaps");
  return Error::success();
}

Error noAlias(Version &In, const Step &Request) {
  if (Error Failed = Request.requireNoArguments())
    return Failed;
  if (Error Failed = requireExactModel(In, In.Top))
    return Failed;
  if (!leavesDoubt(In))
    return refuse("nothing-to-do", "no two arrays of this loop can overlap, so "
                                   "there is nothing to tell the compiler");
  if (!In.Source->HasRestrict)
    return markInnermostLoops(In);
  if (!std::exchange(In.Restrict, true))
    In.Notes.emplace_back("arrays marked as not overlapping");
  return Error::success();
}

} // namespace loopsmith::assist

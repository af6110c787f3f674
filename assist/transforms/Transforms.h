// The transformations. Each is defined in the file of its name, and either
// proves itself legal, adds to the version's guard, or refuses with the reason.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_TRANSFORMS_H
#define LOOPSMITH_ASSIST_TRANSFORMS_TRANSFORMS_H

#include "assist/nest/Version.h"
#include "assist/transforms/Directive.h"

namespace loopsmith::assist {

/// A directive, and the position of the source loop that it is for.
struct Step {
  Directive What;
  unsigned Line = 0, Column = 0;

  /// Copies of a loop all count as that loop.
  bool targets(const Node &Loop) const;
  std::vector<Node *> findTargets(Version &In) const;
  /// Calls \p Change on each target, which it may replace. Fails if there is
  /// none.
  Error forEachTarget(Version &In,
                      llvm::function_ref<Error(Node &)> Change) const;
  /// Fails if the version would be too large with so many \p Copies of the body
  /// of each target.
  Error requireRoom(Version &In,
                    llvm::function_ref<int64_t(const Node &)> Copies) const;
  /// The arguments as sizes or factors from 2 to \p Largest; at most \p Most.
  Expected<std::vector<int64_t>> factors(size_t Most, int64_t Largest) const;
  Error requireNoArguments() const;
};

constexpr int64_t MostFusedLoops = 16;

/// What the user has taken responsibility for.
struct Permissions {
  bool Reassociate = false, AssumeSafe = false;
  /// Ends a refusal that only the order of sums is the cause of.
  const char *ReassociateHint =
      "--reassociate allows it, and may change the rounding";
};

/// The refusal for when findTargets() finds none.
Error noTarget();

/// Fails if no transformation has this name.
Error checkName(const Directive &What);

/// `specialize` adds versions. Any other step changes the specialized versions
/// if there are some, and else the general one. After an error, \p Result is
/// as it was.
Error applyStep(Rewrite &Result, const Step &Request, Permissions Granted = {});

/// \p Result with the changes that must wait for the last step. Only this may
/// become a patch.
Rewrite finish(Rewrite Result);

Error specialize(Rewrite &Result, const Step &Request);
Error distribute(Version &In, const Step &Request);
Error fullUnroll(Version &In, const Step &Request);
Error fuse(Version &In, const Step &Request);
Error interchange(Version &In, const Step &Request);
Error loopCount(Version &In, const Step &Request);
Error noAlias(Version &In, const Step &Request);
Error prefetch(Version &In, const Step &Request);
/// These three in Tile.cpp.
Error stripMine(Version &In, const Step &Request);
Error tile(Version &In, const Step &Request);
Error tileInner(Version &In, const Step &Request);
/// Both in Unroll.cpp.
Error unroll(Version &In, const Step &Request);
Error unrollAndJam(Version &In, const Step &Request);
/// These three in Vectorize.cpp. The first tells the compiler that the
/// iterations of an innermost loop are independent, and no more.
Error markIndependent(Version &In, Node &Loop);
Error vectorize(Version &In, const Step &Request);
Error shortVector(Version &In, const Step &Request);

} // namespace loopsmith::assist

#endif

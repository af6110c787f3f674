// What all transformations have in common. Each is in the file of its name.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_TRANSFORMATION_H
#define LOOPSMITH_ASSIST_TRANSFORMS_TRANSFORMATION_H

#include "assist/legality/Version.h"
#include "assist/transforms/Directive.h"
#include "assist/transforms/RegionProfile.h"

namespace loopsmith::assist {

/// One request, with its arguments. It is given each copy of its loop in turn.
class Transformation {
public:
  virtual ~Transformation() = default;

  /// The statements to work on, in the order of the source.
  virtual std::vector<Path> targets(const Proof &In, LoopId Loop) const;
  /// Makes other transformations that this one needs, each with its own check.
  /// Leaves \p Loop at the statement to work on.
  virtual Error prepare(Version &, Path &) { return Error::success(); }
  /// Yes; yes under conditions, which it adds to the guard; or a Refusal.
  virtual Error check(Proof &In, const Node &Loop) = 0;
  /// Follows a check that has passed.
  virtual void apply(Version &In, const Node &Loop) = 0;
  /// Whether its targets are to be looked for and given to it once more.
  virtual bool goesOn() { return false; }

  /// What it has done, as a phrase for the comment above the new code.
  std::string Note;
};

using TransformationPtr = std::unique_ptr<Transformation>;

/// A directive, and the loop that it is for.
struct Step {
  Directive What;
  LoopId Loop = {};
};

/// Steps that are worth trying together. They may be illegal.
struct Proposal {
  std::vector<Step> Steps;
  /// A guess at the speedup of the loop. It only orders the search.
  double Gain = 1;
  /// It only makes the code shorter, and should be as fast.
  bool Shortens = false;
};

/// One proposal for \p Loop if \p Applies, and else none.
std::vector<Proposal> proposeIf(bool Applies, const Node &Loop, Directive What,
                                double Gain);

struct TransformationKind {
  const char *Name;
  /// What it is done for.
  const char *Aim;
  /// Fails if the arguments are wrong.
  Expected<TransformationPtr> (*Create)(const Directive &What);
  /// What is worth trying for a loop, the likeliest first. The steps may name
  /// the loops around it. Null if there is never anything.
  std::vector<Proposal> (*Propose)(const Proof &In, const Node &Loop,
                                   const RegionProfile &Seen);
};

/// Prepares, checks and applies \p Change. After a failure, \p In is of no use.
Error run(Transformation &Change, Version &In, Path Loop);
/// The same for a directive without arguments, or a fusion of two loops.
/// Returns whether it could be done. If not, nothing has changed.
bool attempt(const TransformationKind &Kind, Version &In, const Path &Where);

/// The statements that stand for the loop \p Id, or that it was fused into.
std::vector<Path> copiesOf(const Proof &In, LoopId Id);
/// The arguments as sizes or factors from 2 to \p Largest; at most \p Most.
Expected<std::vector<int64_t>> factorsOf(const Directive &What, size_t Most,
                                         int64_t Largest);
Error requireNoArguments(const Directive &What);
/// A TransformationKind::Create for a directive that has none.
template <typename Kind>
Expected<TransformationPtr> createPlain(const Directive &What) {
  if (Error Failed = requireNoArguments(What))
    return Failed;
  return std::make_unique<Kind>();
}
/// The one argument of \p What, from 2 to \p Largest; or \p Default if it has
/// none.
Expected<int64_t> factorOr(const Directive &What, int64_t Default,
                           int64_t Largest);
Directive withNumbers(StringRef Name, ArrayRef<int64_t> Numbers);
/// Fails if the code would be too large with so many \p Copies of the body of
/// \p Loop.
Error requireRoom(const Proof &In, const Node &Loop, int64_t Copies);
/// The loops with a counter that are directly in \p Loop.
std::vector<const Node *> innerLoops(const Node &Loop);
bool isInnermost(const Node &Loop);
/// Whether a directive on a loop around \p Loop binds it too.
bool isCollapsed(const Node &Loop);

constexpr int64_t MostFusedLoops = 16;

extern const TransformationKind AffineIndex, Blas, Contract, Distribute,
    ExpandPow, Filter, FullUnroll, Fuse, FuseCalls, Hoist, HoistAllocations,
    IfConvert, Interchange, Lanes, LoopCount, MinTrips, NoAlias, Outline,
    PartialSums, Prefetch, Reciprocal, Roll, Scalarize, ShortVector, Split,
    StripMine, Tile, TileInner, TileProduct, TimeTile, Unroll, UnrollAndJam,
    Unswitch, VectorMath, Vectorize, Wavefront;
/// Those that give loops threads, and those that mend the user's OpenMP.
extern const TransformationKind FirstTouch, MinThreads, Parallel, HoistRegion,
    MergeRegions, NoWait, Reduce, Serialize, Unshare;
/// It has no Create, since it adds versions and changes none.
extern const TransformationKind Specialize;

} // namespace loopsmith::assist

#endif

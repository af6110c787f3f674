// Splits a loop into several, each with a part of the body.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_SPLITTING_H
#define LOOPSMITH_ASSIST_TRANSFORMS_SPLITTING_H

#include "assist/nest/Version.h"

namespace loopsmith::assist {

/// Indices into a loop's body, in rising order.
using BodyPart = std::vector<size_t>;

/// Fails unless \p Loop is a counted loop whose head may be moved or repeated.
Error requireMovable(const Node &Loop);

/// Makes sure that reordering \p Top leaves the same values in its loop
/// variables, where later code reads them. The loops around \p Inner may move
/// inside it.
Error requireSameFinalCounters(Version &In, const Node &Top,
                               const Node *Inner = nullptr);

/// Whether \p Child only prepares the rest of \p Loop's iteration from symbols,
/// so that it can be repeated or moved with no effect of its own.
bool isPreparation(const Version &In, const Node &Loop, const Node &Child);

/// The order that the nodes of a loop's body must keep.
class BodyOrder {
public:
  /// If the finest parts are not \p Enough, gives each iteration an element of
  /// an array for the scalars that tie the nodes, and tries again. The body
  /// keeps its nodes and their places.
  static Expected<BodyOrder>
  expandingUntil(Version &In, Node &Loop,
                 llvm::function_ref<bool(ArrayRef<BodyPart>)> Enough);

  /// As many parts as the order allows, each able to run all its iterations
  /// before the next starts. Preparations are in none.
  std::vector<BodyPart> finestParts() const;
  /// Why \p Child cannot have a loop of its own.
  std::string whyTied(size_t Child) const;

  /// Replaces \p Loop with one copy per part; each gets the preparations that
  /// it needs. Pointers into the block that held the loop become invalid.
  /// Returns the copies.
  llvm::MutableArrayRef<Node> split(Version &In, const Node &Loop,
                                    ArrayRef<BodyPart> Parts) const;

private:
  static Expected<BodyOrder> of(Version &In, const Node &Loop);

  /// Of the arrays for expanded scalars.
  std::vector<Node> Declarations;
  BodyPart Children;
  /// Why the first must run before the second, in some pair of iterations.
  std::map<std::pair<size_t, size_t>, std::string> Edges;
  /// The same, through any chain.
  std::set<std::pair<size_t, size_t>> Reaches;
};

} // namespace loopsmith::assist

#endif

// The order that the statements of a loop's body must keep, if each part of it
// is to get a loop of its own.

#ifndef LOOPSMITH_ASSIST_TRANSFORMS_BODYORDER_H
#define LOOPSMITH_ASSIST_TRANSFORMS_BODYORDER_H

#include "assist/legality/Proof.h"

namespace loopsmith::assist {

/// Indices into a loop's body, in rising order.
using BodyPart = std::vector<size_t>;

/// Whether \p Child only prepares the rest of \p Loop's iteration from symbols,
/// so that it can be repeated or moved with no effect of its own.
bool isPreparation(const Proof &In, const Node &Loop, const Node &Child);

class BodyOrder {
public:
  static Expected<BodyOrder> of(Proof &In, const Node &Loop);

  /// As many parts as the order allows, each able to run all its iterations
  /// before the next starts. Preparations are in none.
  std::vector<BodyPart> finestParts() const;
  /// Why \p Child cannot have a loop of its own.
  std::string whyTied(size_t Child) const;

private:
  BodyPart Children;
  /// Why the first must run before the second, in some pair of iterations.
  std::map<std::pair<size_t, size_t>, std::function<std::string()>> Edges;
  /// The same, through any chain.
  std::set<std::pair<size_t, size_t>> Reaches;
};

} // namespace loopsmith::assist

#endif

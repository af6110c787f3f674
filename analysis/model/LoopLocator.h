// From an address to the innermost of a function's loops that holds it.

#ifndef LOOPSMITH_ANALYSIS_MODEL_LOOPLOCATOR_H
#define LOOPSMITH_ANALYSIS_MODEL_LOOPLOCATOR_H

#include "analysis/model/StaticLoop.h"

namespace loopsmith {

class LoopLocator {
public:
  /// A loop must be added before those inside it.
  void add(const StaticLoop &Loop);
  /// The loop's id.
  std::optional<unsigned> innermostAt(uint64_t Address) const;

private:
  /// Each entry holds from its address up to that of the next.
  std::map<uint64_t, std::optional<unsigned>> Stretches;
};

} // namespace loopsmith

#endif

// One path round a loop, repeated for ever: what the models and the variants
// work on.

#ifndef LOOPSMITH_POSTLINK_VARIANTS_TRACE_H
#define LOOPSMITH_POSTLINK_VARIANTS_TRACE_H

#include "postlink/variants/Purpose.h"

namespace loopsmith {

struct TraceNode {
  /// Null if a variant removed it: its operands then pass through for free.
  const Instruction *Code;
  Usage Use;
  /// A jump or a call that is taken.
  bool Taken = false;
  /// How many independent copies of it run.
  unsigned Copies = 1;
};

struct Dependence {
  enum Carrier : uint8_t { Data, Address, Memory };
  unsigned From, To;
  /// In iterations.
  unsigned Distance;
  Carrier Through;
};

struct Trace {
  std::vector<TraceNode> Nodes;
  /// In order of To.
  std::vector<Dependence> Dependences;
  /// How many of the original loop's iterations it does the work of.
  unsigned Iterations = 1;
};

/// \p Path is one of Body.Paths. The result points into \p Body.
Trace tracePath(const ControlFlow &Graph, const LoopBody &Body,
                ArrayRef<Usage> Uses, ArrayRef<unsigned> Path);

} // namespace loopsmith

#endif

// The loops of one function, and how they nest.

#ifndef LOOPSMITH_POSTLINK_LOOPS_LOOPFOREST_H
#define LOOPSMITH_POSTLINK_LOOPS_LOOPFOREST_H

#include "postlink/loops/ControlFlow.h"

namespace loopsmith {

/// Both ends are indices of blocks.
struct Edge {
  unsigned From, To;
};

struct Loop {
  /// One iteration is one execution of this block. It need not have the
  /// loop's lowest address.
  unsigned Header = 0;
  /// With those of inner loops. The header is first, and each block comes
  /// before its successors, but for back edges.
  std::vector<unsigned> Blocks;
  /// Entries include the edges from unreachable blocks. A loop whose header
  /// is the function's entry is also entered by calls.
  llvm::SmallVector<Edge, 2> Entries, Exits, BackEdges;
  /// Indices of loops.
  std::optional<unsigned> Parent;
  llvm::SmallVector<unsigned, 2> Children;
  /// 1 for a loop with no parent.
  unsigned Depth = 1;
  /// It can be entered at another block than its header.
  bool Irreducible = false;
};

/// Each loop comes before its children, and siblings are in order of address.
std::vector<Loop> findLoops(const ControlFlow &Graph);

/// The addresses of \p Of and its inner loops, merged and in order.
std::vector<AddressRange> loopRanges(const ControlFlow &Graph, const Loop &Of);

} // namespace loopsmith

#endif

// Watches the program's allocations. Where the source does not tell which
// elements a region writes, the heap block around its pointer holds them all.

#ifndef LOOPSMITH_ASSIST_RUNTIME_HEAPBLOCKS_H
#define LOOPSMITH_ASSIST_RUNTIME_HEAPBLOCKS_H

#include <cstddef>
#include <cstdint>

namespace loopsmith::race {

struct Span {
  char *Begin = nullptr;
  size_t Size = 0;
};

/// Empty unless \p Address is in a block, and the plan has blocks tracked.
Span heapBlockAround(const void *Address);

/// Between these two, calls of the allocator are noted. The second returns
/// whether there was one.
void watchAllocator();
bool wasAllocatorCalled();

} // namespace loopsmith::race

#endif

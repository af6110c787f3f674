#include "assist/runtime/HeapBlocks.h"

#include "assist/runtime/Channel.h"

#include <atomic>
#include <cerrno>
#include <map>
#include <mutex>

namespace loopsmith::race {

static std::atomic<bool> IsWatched, WasCalled;
/// The sizes of the blocks by their addresses. Null unless they are tracked.
static std::map<char *, size_t> *Blocks;
static std::mutex BlocksLock;
/// The map allocates, too.
static __thread bool IsInMap __attribute__((tls_model("initial-exec")));

__attribute__((constructor)) static void startTracking() {
  if (Plan First; readPlan(First) && First.TracksHeap)
    Blocks = new std::map<char *, size_t>;
}

/// A \p Size of 0 forgets the block.
static void *note(void *Block, size_t Size) {
  if (IsWatched.load(std::memory_order_relaxed))
    WasCalled = true;
  if (!Blocks || !Block || IsInMap)
    return Block;
  IsInMap = true;
  {
    std::lock_guard<std::mutex> Held(BlocksLock);
    if (Size)
      (*Blocks)[static_cast<char *>(Block)] = Size;
    else
      Blocks->erase(static_cast<char *>(Block));
  }
  IsInMap = false;
  return Block;
}

Span heapBlockAround(const void *Address) {
  // A thread that holds the lock may be paused.
  std::unique_lock<std::mutex> Held(BlocksLock, std::try_to_lock);
  if (!Blocks || !Held)
    return {};
  char *Wanted = static_cast<char *>(const_cast<void *>(Address));
  auto Found = Blocks->upper_bound(Wanted);
  if (Found == Blocks->begin())
    return {};
  --Found;
  return size_t(Wanted - Found->first) < Found->second
             ? Span{Found->first, Found->second}
             : Span();
}

void watchAllocator() {
  WasCalled = false;
  IsWatched = true;
}

bool wasAllocatorCalled() {
  IsWatched = false;
  return WasCalled;
}

} // namespace loopsmith::race

using loopsmith::race::note;

// These are the C library's names.
// NOLINTBEGIN
#pragma GCC visibility push(default)
extern "C" {

void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void *malloc(size_t Size) noexcept {
  return note(__libc_malloc(Size), Size);
}

EXPORTED void *calloc(size_t Count, size_t Size) noexcept {
  return note(__libc_calloc(Count, Size), Count * Size);
}

EXPORTED void *realloc(void *Block, size_t Size) noexcept {
  return note(__libc_realloc(note(Block, 0), Size), Size);
}

EXPORTED void *memalign(size_t Alignment, size_t Size) noexcept {
  return note(__libc_memalign(Alignment, Size), Size);
}

EXPORTED void *aligned_alloc(size_t Alignment, size_t Size) noexcept {
  return note(__libc_memalign(Alignment, Size), Size);
}

EXPORTED int posix_memalign(void **Block, size_t Alignment,
                            size_t Size) noexcept {
  if (Alignment < sizeof(void *) || (Alignment & (Alignment - 1)))
    return EINVAL;
  void *Made = note(__libc_memalign(Alignment, Size), Size);
  if (!Made)
    return ENOMEM;
  *Block = Made;
  return 0;
}

EXPORTED void free(void *Block) noexcept { __libc_free(note(Block, 0)); }
}
#pragma GCC visibility pop
// NOLINTEND

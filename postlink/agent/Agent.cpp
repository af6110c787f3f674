// Connects a process to its collector.

#include "postlink/agent/Agent.h"

#include "postlink/runtime/LoadedModule.h"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace loopsmith::agent {

static char ChannelPath[PATH_MAX];
static std::atomic<Slot *> Claimed;
static std::atomic<bool> ClaimLock;
static bool ClaimFailed;

void *allocate(size_t Bytes) {
  KeepErrno Keep;
  void *Memory = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return Memory == MAP_FAILED ? nullptr : Memory;
}

void release(void *Memory, size_t Bytes) {
  if (Memory)
    munmap(Memory, Bytes);
}

/// The path may name a descriptor of the collector's. If that has died, it may
/// be any file of another process, which the token tells.
static void *mapChannel(uint64_t Token, size_t Offset, size_t Bytes) {
  int Descriptor = syscall(SYS_openat, AT_FDCWD, ChannelPath,
                           O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (Descriptor < 0)
    return nullptr;
  uint64_t Found = 0;
  void *Memory = MAP_FAILED;
  if (syscall(SYS_pread64, Descriptor, &Found, sizeof Found, 0) > 0 &&
      Found == Token)
    Memory = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                  Descriptor, Offset);
  syscall(SYS_close, Descriptor);
  if (Memory == MAP_FAILED)
    return nullptr;
  madvise(Memory, Bytes, MADV_DONTDUMP);
  return Memory;
}

static Slot *claimSlot() {
  for (uint32_t Index = 0; Index < Root->SlotCount; ++Index)
    if (int32_t Free = 0;
        Root->Owners[Index].compare_exchange_strong(Free, getpid()))
      return static_cast<Slot *>(
          mapChannel(Root->Token, slotOffset(*Root, Index), slotBytes(*Root)));
  return nullptr;
}

Slot *ownSlot() {
  Slot *Known = Claimed.load(std::memory_order_acquire);
  if (Known || !Root || ClaimFailed || Self.HoldsLock)
    return Known;
  KeepErrno Keep;
  Locked Guard(ClaimLock);
  if (!Claimed && !ClaimFailed)
    Claimed = claimSlot();
  if (!Claimed)
    Root->Overflowed = ClaimFailed = true;
  return Claimed;
}

Thread &ownThread() {
  static Thread Uncounted;
  if (!Self.Shared) {
    Slot &Own = *Claimed;
    uint32_t Index = Own.ThreadCount++;
    Self.Shared = Index < MaxThreads ? &Own.Threads[Index] : &Uncounted;
    Self.Shared->Id = syscall(SYS_gettid);
  }
  return *Self.Shared;
}

void *findLoaded(const char *Name) {
  uintptr_t Found = 0;
  forEachModule([&](LoadedModule Module) {
    const Elf64_Sym *Symbol = Found ? nullptr : Module.definition(Name);
    if (Symbol && ELF64_ST_TYPE(Symbol->st_info) != STT_GNU_IFUNC &&
        !Module.segmentAt(reinterpret_cast<uintptr_t>(&Root), PT_LOAD))
      Found = Module.Info.dlpi_addr + Symbol->st_value;
  });
  return reinterpret_cast<void *>(Found);
}

void *findHidden(const char *Name) {
  KeepErrno Keep;
  if (void *Found = dlsym(RTLD_NEXT, Name))
    return Found;
  dlerror();
  return findLoaded(Name);
}

void *requireHidden(const char *Name) {
  if (void *Found = findHidden(Name))
    return Found;
  dprintf(STDERR_FILENO,
          "loopsmith: error: the program calls %s, which none of its "
          "libraries defines; run it with '--wrap none'\n",
          Name);
  _exit(127);
}

static void startAfresh() {
  KeepErrno Keep;
  // Calls that are under way still hold pointers into the parent's slot.
  if (Slot *Inherited = Claimed.exchange(nullptr))
    (void)mmap(Inherited, slotBytes(*Root), PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
  ClaimLock = false;
  Self.Shared = nullptr;
  forgetSites();
  forgetFiles();
  startTimers();
}

[[gnu::constructor]] void connect() {
  static std::atomic<bool> Tried;
  if (Tried.exchange(true))
    return;
  KeepErrno Keep;
  const char *Value = getenv(Variable);
  char *Rest = nullptr;
  uint64_t Token = Value ? strtoull(Value, &Rest, 10) : 0;
  if (!Token || *Rest != ':')
    return;
  strncpy(ChannelPath, Rest + 1, sizeof ChannelPath - 1);
  Root = static_cast<Directory *>(mapChannel(Token, 0, DirectoryBytes));
  if (!Root)
    return;
  pthread_atfork(nullptr, nullptr, startAfresh);
  startTimers();
}

} // namespace loopsmith::agent

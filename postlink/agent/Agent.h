// What the parts of the agent share. The agent is preloaded into the user's
// processes. It leaves errno, the heap and the file descriptors as they were,
// and where it cannot measure, it only passes calls on.

#ifndef LOOPSMITH_POSTLINK_AGENT_AGENT_H
#define LOOPSMITH_POSTLINK_AGENT_AGENT_H

#include "postlink/agent/ChannelFormat.h"

#include <cerrno>
#include <ctime>
#include <sched.h>

#define AGENT_EXPORT extern "C" [[gnu::visibility("default")]]
#define CALLER reinterpret_cast<uintptr_t>(__builtin_return_address(0))

namespace loopsmith::agent {

using namespace channel;

/// Any integer or pointer argument. A narrower one has junk in its upper bits.
using Word = uintptr_t;

constexpr auto Relaxed = std::memory_order_relaxed;

/// Null if there is no collector.
inline Directory *Root = nullptr;
/// Sets Root. It runs as a constructor, unless it is needed earlier.
void connect();

inline bool wants(Interface Which) {
  return Root && (Root->Interfaces >> Which & 1);
}
inline bool counting() { return Root->CountingSince.load(Relaxed); }
/// What is left of a stretch of time without its part in the start delay.
inline uint64_t countedPart(uint64_t Start, uint64_t Length) {
  uint64_t Since = Root->CountingSince.load(Relaxed);
  uint64_t Early = !Since ? Length : Since > Start ? Since - Start : 0;
  return Early < Length ? Length - Early : 0;
}

inline uint64_t now() {
  timespec Time;
  clock_gettime(CLOCK_MONOTONIC, &Time);
  return Time.tv_sec * uint64_t(1'000'000'000) + Time.tv_nsec;
}

/// For a counter that only this thread changes.
inline void addAlone(Counter &Total, uint64_t Amount) {
  Total.store(Total.load(Relaxed) + Amount, Relaxed);
}

/// This process's slot, claimed on first use; null if there is none.
Slot *ownSlot();

struct ThreadState {
  Thread *Shared;
  /// In a measured MPI or OpenSHMEM call, whose own calls are not the user's.
  bool InRuntime;
  /// That call is one of MPI-IO, so the files that it uses are the user's.
  bool InFileCall;
  /// It holds a lock of the agent's, which a signal handler must not wait for.
  bool HoldsLock;
  uint32_t Dice;
};
inline thread_local ThreadState Self = {};

/// The calling thread's counters. Never null once ownSlot() is not.
Thread &ownThread();

class KeepErrno {
public:
  ~KeepErrno() { errno = Saved; }

private:
  int Saved = errno;
};

class Locked {
public:
  explicit Locked(std::atomic<bool> &Lock) : Lock(Lock) {
    Self.HoldsLock = true;
    while (Lock.exchange(true, std::memory_order_acquire))
      sched_yield();
  }
  ~Locked() {
    Lock.store(false, std::memory_order_release);
    Self.HoldsLock = HeldAnother;
  }

private:
  std::atomic<bool> &Lock;
  bool HeldAnother = Self.HoldsLock;
};

/// Times a call. One that is known to be brief costs less than reading the
/// clock, so only one in 16 of those is timed, and stands for the others.
class Stopwatch {
public:
  explicit Stopwatch(bool IsBrief)
      : IsBrief(IsBrief), Start(!IsBrief || isChosen() ? now() : 0) {}
  uint64_t start() const { return Start; }
  uint64_t elapsed() const {
    constexpr uint64_t LongestBrief = 50'000;
    uint64_t Time = Start ? now() - Start : 0;
    return IsBrief && Time < LongestBrief ? 16 * Time : Time;
  }

private:
  static bool isChosen() {
    Self.Dice = Self.Dice * 1664525 + 1013904223;
    return Self.Dice >> 28 == 0;
  }
  bool IsBrief;
  uint64_t Start;
};

/// Zeroed memory from outside the heap, or null.
void *allocate(size_t Bytes);
void release(void *Memory, size_t Bytes);

/// The first definition of \p Name in another file, even in one that was opened
/// with RTLD_LOCAL, as Python's extensions are; or null.
void *findLoaded(const char *Name);
/// The definition of \p Name that ours hides, or null.
void *findHidden(const char *Name);
/// Ends the process as the dynamic linker would if there is none.
void *requireHidden(const char *Name);

template <typename Function>
Function *hidden(std::atomic<void *> &Cache, const char *Name) {
  void *Found = Cache.load(Relaxed);
  if (!Found)
    Cache.store(Found = requireHidden(Name), Relaxed);
  return reinterpret_cast<Function *>(Found);
}

/// Defines the \p Cache of a function of the C library, and fills it when the
/// agent is loaded. Its first call is too late: dlsym() frees the text of
/// dlerror(), which that call may be printing, and is not for signal handlers.
#define FIND_AT_LOAD(Cache, Name)                                              \
  static std::atomic<void *> Cache;                                            \
  [[gnu::constructor]] static void find##Cache() { hidden<void>(Cache, Name); }

/// Each part's share of starting a process, and of starting afresh in the
/// child of a fork.
void startTimers();
void forgetSites();
void forgetFiles();

} // namespace loopsmith::agent

#endif

// Samples where perf_event_open is forbidden. Each thread has a timer on its
// own CPU time, so no sleep is ever interrupted. The handler copies registers
// and stack as the kernel would, and the collector does the rest.
//
// The signal is SIGURG, which harms no process that has lost the handler. A
// handler of the program's own still gets every SIGURG that is not a timer's.
// While a thread blocks the signal its timer rests, so that it finds none
// pending.

#include "postlink/agent/Agent.h"
#include "postlink/agent/Table.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <utility>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void *__libc_stack_end;

namespace loopsmith::agent {
namespace {

struct Range {
  uintptr_t Begin, End;
};

struct ThreadStart {
  void *(*Body)(void *);
  void *Argument;
};

} // namespace

constexpr int TimerSignal = SIGURG;
constexpr unsigned MostRanges = 4096;
/// Libraries that are only called through show in no sample of their own.
constexpr unsigned TicksBetweenMaps = 64;

static bool IsStarted;
static struct sigaction ProgramAction;
static pthread_key_t TimerKey;
static thread_local Range OwnStack;
/// The setting of the thread's timer, while that rests.
static thread_local itimerspec Paused;
/// The code that the collector has been told of.
static Range Known[MostRanges];
static std::atomic<unsigned> KnownCount;
static std::atomic<bool> ReadingMaps;

FIND_AT_LOAD(HiddenSigaction, "sigaction")
FIND_AT_LOAD(HiddenSignal, "signal")
FIND_AT_LOAD(HiddenCreate, "pthread_create")
FIND_AT_LOAD(HiddenThreadMask, "pthread_sigmask")
FIND_AT_LOAD(HiddenProcessMask, "sigprocmask")
FIND_AT_LOAD(HiddenTimedWait, "sigtimedwait")
FIND_AT_LOAD(HiddenWaitInfo, "sigwaitinfo")
FIND_AT_LOAD(HiddenWait, "sigwait")

static int realSigaction(int Signal, const struct sigaction *New,
                         struct sigaction *Old) {
  return hidden<decltype(sigaction)>(HiddenSigaction, "sigaction")(Signal, New,
                                                                   Old);
}

template <typename Filler> static void sendTick(Slot &Own, Filler Fill) {
  uint64_t Number = Own.TickHead;
  do {
    if (Number - Own.TickTail >= Own.TickCapacity)
      return void(++Own.LostTicks);
  } while (!Own.TickHead.compare_exchange_weak(Number, Number + 1));
  Tick &New = Own.Ticks[Number % Own.TickCapacity];
  New.Time = now();
  Fill(New);
  New.Ready = Number + 1;
}

/// Sends the lines of \p Text that describe code, and returns what is left of
/// an unfinished line.
static size_t sendMapLines(Slot &Own, char *Text, size_t Size) {
  size_t Used = 0;
  sendTick(Own, [&](Tick &New) {
    New.IsMaps = true;
    New.Size = 0;
    while (auto *End =
               static_cast<char *>(memchr(Text + Used, '\n', Size - Used))) {
      char *Line = Text + Used, *Rest = nullptr;
      Used = End + 1 - Text;
      Range Code = {strtoul(Line, &Rest, 16), strtoul(Rest + 1, &Rest, 16)};
      if (Rest[3] != 'x')
        continue;
      if (KnownCount < MostRanges)
        Known[KnownCount++] = Code;
      memcpy(New.Bytes + New.Size, Line, End + 1 - Line);
      New.Size += End + 1 - Line;
    }
  });
  memmove(Text, Text + Used, Size - Used);
  return Size - Used;
}

static void sendMaps(Slot &Own) {
  static char Text[StackBytes];
  if (ReadingMaps.exchange(true))
    return;
  KnownCount = 0;
  int Maps =
      syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  for (long Size = 0, Read = Maps >= 0; Read > 0;) {
    Read = syscall(SYS_read, Maps, Text + Size, sizeof Text - Size);
    Size += std::max(Read, 0L);
    if (Read <= 0 || Size == sizeof Text)
      Size = sendMapLines(Own, Text, Size);
  }
  syscall(SYS_close, Maps);
  ReadingMaps = false;
}

static void copyRegisters(const mcontext_t &From, uint64_t *To) {
#ifdef __x86_64__
  for (int Name : {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                   REG_RBP, REG_RSP, REG_R8, REG_R9, REG_R10, REG_R11, REG_R12,
                   REG_R13, REG_R14, REG_R15, REG_RIP})
    *To++ = From.gregs[Name];
#else
  To[ProgramCounter] = From.pc;
#endif
}

static void takeSample(Slot &Own, const mcontext_t &Context, unsigned Weight) {
  uint64_t Registers[RegisterCount] = {};
  copyRegisters(Context, Registers);
  uintptr_t At = Registers[ProgramCounter], Top = Registers[StackPointer];
  static std::atomic<unsigned> Samples;
  if (++Samples % TicksBetweenMaps == 0 ||
      std::none_of(Known, Known + KnownCount, [&](Range Code) {
        return Code.Begin <= At && At < Code.End;
      }))
    sendMaps(Own);
  sendTick(Own, [&](Tick &New) {
    New.IsMaps = false;
    New.Thread = syscall(SYS_gettid);
    New.Cpu = sched_getcpu();
    New.Weight = Weight;
    memcpy(New.Registers, Registers, sizeof Registers);
    // A coroutine's stack may end anywhere.
    New.Size = OwnStack.Begin <= Top && Top < OwnStack.End
                   ? std::min<uintptr_t>(OwnStack.End - Top, StackBytes)
                   : 0;
    memcpy(New.Bytes, reinterpret_cast<const void *>(Top), New.Size);
  });
}

static bool isHandled(const struct sigaction &Action) {
  return Action.sa_handler != SIG_DFL && Action.sa_handler != SIG_IGN;
}

static void onSignal(int Signal, siginfo_t *Info, void *Context);

/// Ours calls the program's handler, so it takes on that one's stack, its mask,
/// and its choice to interrupt system calls.
static void installHandler() {
  struct sigaction Ours = {};
  Ours.sa_sigaction = onSignal;
  Ours.sa_flags = SA_SIGINFO | SA_RESTART;
  if (isHandled(ProgramAction)) {
    Ours.sa_mask = ProgramAction.sa_mask;
    Ours.sa_flags =
        SA_SIGINFO | (ProgramAction.sa_flags & (SA_ONSTACK | SA_RESTART));
  }
  realSigaction(TimerSignal, &Ours, nullptr);
}

static void callProgramHandler(int Signal, siginfo_t *Info, void *Context) {
  struct sigaction Action = ProgramAction;
  if (!isHandled(Action))
    return;
  if (Action.sa_flags & SA_RESETHAND) {
    ProgramAction.sa_handler = SIG_DFL;
    installHandler();
  }
  if (Action.sa_flags & SA_SIGINFO)
    Action.sa_sigaction(Signal, Info, Context);
  else
    Action.sa_handler(Signal);
}

static bool isTick(const siginfo_t &Info) {
  return Info.si_code == SI_TIMER && Info.si_value.sival_ptr == &TimerKey;
}

static void onSignal(int Signal, siginfo_t *Info, void *Context) {
  if (!isTick(*Info))
    return callProgramHandler(Signal, Info, Context);
  KeepErrno Keep;
  if (Slot *Own = ownSlot())
    takeSample(*Own, static_cast<ucontext_t *>(Context)->uc_mcontext,
               1 + Info->si_overrun);
}

static void startOwnTimer() {
  sigevent Event = {};
  Event.sigev_notify = SIGEV_THREAD_ID;
  Event.sigev_signo = TimerSignal;
  Event.sigev_value.sival_ptr = &TimerKey;
  Event._sigev_un._tid = syscall(SYS_gettid);
  int Timer = 0;
  if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &Event, &Timer) != 0)
    return;
  auto Time = [](uint64_t Length) {
    return timespec{time_t(Length / 1'000'000'000),
                    long(Length % 1'000'000'000)};
  };
  // A random first period gives brief threads their share of the samples.
  itimerspec Period = {Time(Root->TimerPeriod),
                       Time(mix(0, now()) % Root->TimerPeriod + 1)};
  syscall(SYS_timer_settime, Timer, 0, &Period, nullptr);
  pthread_setspecific(TimerKey, reinterpret_cast<void *>(intptr_t(Timer) + 1));
  Paused = {};
  sigset_t Ours;
  sigemptyset(&Ours);
  sigaddset(&Ours, TimerSignal);
  hidden<decltype(pthread_sigmask)>(HiddenThreadMask, "pthread_sigmask")(
      SIG_UNBLOCK, &Ours, nullptr);
}

void startTimers() {
  Slot *Own = Root->TimerPeriod ? ownSlot() : nullptr;
  if (!Own)
    return;
  cpu_set_t Allowed;
  unsigned Cpus = sched_getaffinity(0, sizeof Allowed, &Allowed) == 0
                      ? CPU_COUNT(&Allowed)
                      : MaxTicks;
  Own->TickCapacity = std::min(128 + 32 * Cpus, MaxTicks);
  prctl(PR_GET_NAME, Own->Program);
  KnownCount = 0;
  ReadingMaps = false;
  if (!IsStarted) {
    // Nothing else is mapped this close to the first thread's stack.
    constexpr uintptr_t StackGap = 128 << 20;
    auto End = reinterpret_cast<uintptr_t>(__libc_stack_end);
    OwnStack = {End - StackGap, End};
    pthread_key_create(&TimerKey, [](void *Timer) {
      syscall(SYS_timer_delete, reinterpret_cast<intptr_t>(Timer) - 1);
    });
    realSigaction(TimerSignal, nullptr, &ProgramAction);
    installHandler();
    IsStarted = true;
  }
  sendMaps(*Own);
  startOwnTimer();
}

static void *runThread(void *Data) {
  ThreadStart Start = *static_cast<ThreadStart *>(Data);
  release(Data, sizeof Start);
  pthread_attr_t Attributes;
  void *Bottom = nullptr;
  size_t Size = 0;
  if (pthread_getattr_np(pthread_self(), &Attributes) == 0) {
    pthread_attr_getstack(&Attributes, &Bottom, &Size);
    pthread_attr_destroy(&Attributes);
  }
  OwnStack = {reinterpret_cast<uintptr_t>(Bottom),
              reinterpret_cast<uintptr_t>(Bottom) + Size};
  if (Size >= SmallestTimedStack)
    startOwnTimer();
  else
    Root->SkippedThread = true;
  return Start.Body(Start.Argument);
}

AGENT_EXPORT int createThread(pthread_t *, const pthread_attr_t *,
                              void *(*)(void *), void *) asm("pthread_create");
int createThread(pthread_t *Id, const pthread_attr_t *Attributes,
                 void *(*Body)(void *), void *Argument) {
  auto *Real = hidden<decltype(createThread)>(HiddenCreate, "pthread_create");
  // A library's constructor may start threads before ours has run.
  connect();
  void *Memory = IsStarted ? allocate(sizeof(ThreadStart)) : nullptr;
  if (!Memory)
    return Real(Id, Attributes, Body, Argument);
  *static_cast<ThreadStart *>(Memory) = {Body, Argument};
  int Result = Real(Id, Attributes, runThread, Memory);
  if (Result != 0)
    release(Memory, sizeof(ThreadStart));
  return Result;
}

/// Another library may be given the addresses of the one that is closed.
AGENT_EXPORT int closeLibrary(void *) asm("dlclose");
int closeLibrary(void *Handle) {
  static std::atomic<void *> Cache;
  int Result = hidden<decltype(closeLibrary)>(Cache, "dlclose")(Handle);
  KnownCount = 0;
  return Result;
}

AGENT_EXPORT int setAction(int, const struct sigaction *,
                           struct sigaction *) asm("sigaction");
int setAction(int Signal, const struct sigaction *New, struct sigaction *Old) {
  if (!IsStarted || Signal != TimerSignal)
    return realSigaction(Signal, New, Old);
  struct sigaction Previous = ProgramAction;
  if (New) {
    ProgramAction = *New;
    installHandler();
  }
  if (Old)
    *Old = Previous;
  return 0;
}

AGENT_EXPORT sighandler_t setHandler(int, sighandler_t) asm("signal");
sighandler_t setHandler(int Signal, sighandler_t Handler) {
  if (!IsStarted || Signal != TimerSignal)
    return hidden<decltype(setHandler)>(HiddenSignal, "signal")(Signal,
                                                                Handler);
  struct sigaction New = {}, Old = {};
  New.sa_handler = Handler;
  New.sa_flags = SA_RESTART;
  setAction(Signal, &New, &Old);
  return Old.sa_handler;
}

using MaskFunction = int(int, const sigset_t *, sigset_t *);

static int changeMask(MaskFunction *Real, int How, const sigset_t *New,
                      sigset_t *Old) {
  intptr_t Timer =
      IsStarted ? reinterpret_cast<intptr_t>(pthread_getspecific(TimerKey)) : 0;
  if (!Timer-- || !New)
    return Real(How, New, Old);
  bool IsNamed = sigismember(New, TimerSignal);
  bool Blocks = IsNamed && (How == SIG_BLOCK || How == SIG_SETMASK);
  bool Unblocks = How == (IsNamed ? SIG_UNBLOCK : SIG_SETMASK);
  bool Rests = Paused.it_interval.tv_sec || Paused.it_interval.tv_nsec;
  if (Blocks && !Rests) {
    itimerspec Never = {};
    syscall(SYS_timer_settime, Timer, 0, &Never, &Paused);
  }
  int Result = Real(How, New, Old);
  if (Unblocks && Rests) {
    itimerspec Setting = std::exchange(Paused, {});
    Setting.it_value.tv_nsec |= 1; // 0 would leave it at rest.
    syscall(SYS_timer_settime, Timer, 0, &Setting, nullptr);
  }
  return Result;
}

AGENT_EXPORT MaskFunction setThreadMask asm("pthread_sigmask");
int setThreadMask(int How, const sigset_t *New, sigset_t *Old) {
  return changeMask(hidden<MaskFunction>(HiddenThreadMask, "pthread_sigmask"),
                    How, New, Old);
}

AGENT_EXPORT MaskFunction setProcessMask asm("sigprocmask");
int setProcessMask(int How, const sigset_t *New, sigset_t *Old) {
  return changeMask(hidden<MaskFunction>(HiddenProcessMask, "sigprocmask"), How,
                    New, Old);
}

/// A thread that inherited its mask has a running timer, which may expire just
/// as it starts to wait.
template <typename Body> static int skipTicks(siginfo_t *Info, Body Wait) {
  siginfo_t Own = {};
  siginfo_t &Cause = Info ? *Info : Own;
  for (;;)
    if (int Signal = Wait(&Cause); Signal != TimerSignal || !isTick(Cause))
      return Signal;
}

AGENT_EXPORT int waitUntil(const sigset_t *, siginfo_t *,
                           const timespec *) asm("sigtimedwait");
int waitUntil(const sigset_t *Set, siginfo_t *Info, const timespec *Limit) {
  auto *Real = hidden<decltype(waitUntil)>(HiddenTimedWait, "sigtimedwait");
  return skipTicks(Info, [&](siginfo_t *To) { return Real(Set, To, Limit); });
}

AGENT_EXPORT int waitForInfo(const sigset_t *, siginfo_t *) asm("sigwaitinfo");
int waitForInfo(const sigset_t *Set, siginfo_t *Info) {
  auto *Real = hidden<decltype(waitForInfo)>(HiddenWaitInfo, "sigwaitinfo");
  return skipTicks(Info, [&](siginfo_t *To) { return Real(Set, To); });
}

AGENT_EXPORT int waitForNumber(const sigset_t *, int *) asm("sigwait");
int waitForNumber(const sigset_t *Set, int *Number) {
  if (!IsStarted)
    return hidden<decltype(waitForNumber)>(HiddenWait, "sigwait")(Set, Number);
  int Signal = waitForInfo(Set, nullptr);
  while (Signal < 0 && errno == EINTR)
    Signal = waitForInfo(Set, nullptr);
  if (Signal < 0)
    return errno;
  *Number = Signal;
  return 0;
}

} // namespace loopsmith::agent

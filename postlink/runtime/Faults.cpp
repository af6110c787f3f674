#include "postlink/runtime/Faults.h"

#include "postlink/runtime/System.h"

#include <ctime>
#include <ucontext.h>

extern "C" [[gnu::visibility("hidden")]] void loopsmithReturnFromSignal();

namespace loopsmith::runtime {
namespace {

/// The kernel's form of `struct sigaction`.
struct Action {
  void (*Handler)(int, siginfo_t *, void *);
  uint64_t Flags;
  void (*Restorer)();
  uint64_t Mask;
};

} // namespace

constexpr int Signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
constexpr uint64_t SignalBits = 1 << (SIGSEGV - 1) | 1 << (SIGBUS - 1) |
                                1 << (SIGFPE - 1) | 1 << (SIGILL - 1);

[[gnu::tls_model("initial-exec")]] static thread_local Catcher *Catching;
static Action SetAside[NSIG];
/// The threads that are catching.
static unsigned Catchers;
/// The process whose thread changes the handlers; a child may find its parent.
static long Holder;

static Action exchange(int Signal, const Action &New) {
  Action Old = {};
  systemCall(SYS_rt_sigaction, Signal, &New, &Old, sizeof New.Mask);
  return Old;
}

/// SIGURG is left out, since the sampler's timers may send it all the time.
static bool isSignalWaiting(const Catcher &Own) {
  uint64_t Pending = 0;
  systemCall(SYS_rt_sigpending, &Pending, sizeof Pending);
  return Pending & ~Own.ProgramMask & ~(uint64_t(1) << (SIGURG - 1));
}

static void onFault(int Signal, siginfo_t *Cause, void *Context) {
  greg_t *Registers = static_cast<ucontext_t *>(Context)->uc_mcontext.gregs;
  Catcher *Own = Catching;
  bool WasSent = Cause->si_code <= 0;
  bool IsTick = Cause->si_code == SI_TIMER && Cause->si_ptr == &Catchers;
  if (Own && asWord(Own->Begin) <= Registers[REG_RIP] &&
      Registers[REG_RIP] < asWord(Own->Rescue) &&
      (IsTick ? isSignalWaiting(*Own) : !WasSent)) {
    Registers[REG_RIP] = asWord(Own->Rescue);
    Registers[REG_RSP] = Own->StackPointer;
    Own->Caught = IsTick ? record::Outcome::Signal : record::Outcome::Fault;
    return;
  }
  if (IsTick)
    return;
  const Action &Theirs = SetAside[Signal];
  if (reinterpret_cast<uintptr_t>(Theirs.Handler) >
      reinterpret_cast<uintptr_t>(SIG_IGN))
    return Theirs.Handler(Signal, Cause, Context);
  // A true fault comes again by itself.
  exchange(Signal, Theirs);
  if (WasSent)
    systemCall(SYS_tkill, systemCall(SYS_gettid), Signal);
}

static void lock() {
  long Self = systemCall(SYS_getpid);
  while (__atomic_exchange_n(&Holder, Self, __ATOMIC_ACQUIRE) == Self)
    systemCall(SYS_sched_yield);
}

static void unlock() { __atomic_store_n(&Holder, 0, __ATOMIC_RELEASE); }

/// Has onFault() look for waiting signals from time to time.
static bool createTimer(Catcher &Own) {
  sigevent Event = {};
  Event.sigev_notify = SIGEV_THREAD_ID;
  Event.sigev_signo = SIGILL;
  Event.sigev_value.sival_ptr = &Catchers;
  Event._sigev_un._tid = systemCall(SYS_gettid);
  return systemCall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &Event,
                    &Own.Timer) == 0;
}

/// Other threads' faults reach the program's handlers through ours, so it takes
/// on their masks.
static void setHandlersAside() {
  constexpr uint64_t HasRestorer = 0x04000000;
  for (int Signal : Signals) {
    Action Old = {};
    systemCall(SYS_rt_sigaction, Signal, 0, &Old, sizeof Old.Mask);
    if (Old.Handler == onFault)
      continue;
    SetAside[Signal] = Old;
    exchange(Signal, {onFault,
                      SA_SIGINFO | SA_ONSTACK | HasRestorer |
                          (Old.Flags & (SA_NODEFER | SA_RESTART)),
                      loopsmithReturnFromSignal, Old.Mask});
  }
}

bool startCatching(Catcher &Own) {
  constexpr timespec Patience = {0, 10'000'000};
  Own.ProgramMask = maskSignals(SIG_SETMASK, ~SignalBits);
  stack_t Stack = {Own.SignalStack, 0, sizeof Own.SignalStack};
  bool HasStack = systemCall(SYS_sigaltstack, &Stack, &Own.ProgramStack) == 0;
  if (!HasStack || !createTimer(Own)) {
    if (HasStack)
      systemCall(SYS_sigaltstack, &Own.ProgramStack, 0);
    maskSignals(SIG_SETMASK, Own.ProgramMask);
    return false;
  }
  Own.Caught = record::Outcome::Done;
  Catching = &Own;
  lock();
  ++Catchers;
  setHandlersAside();
  unlock();
  itimerspec Period = {Patience, Patience};
  systemCall(SYS_timer_settime, Own.Timer, 0, &Period, 0);
  return true;
}

void stopCatching(Catcher &Own) {
  systemCall(SYS_timer_delete, Own.Timer);
  lock();
  if (--Catchers == 0)
    for (int Signal : Signals)
      // Another thread may have set a handler meanwhile.
      if (Action Old = exchange(Signal, SetAside[Signal]);
          Old.Handler != onFault)
        exchange(Signal, Old);
  unlock();
  Catching = nullptr;
  systemCall(SYS_sigaltstack, &Own.ProgramStack, 0);
  maskSignals(SIG_SETMASK, Own.ProgramMask);
}

} // namespace loopsmith::runtime

// Unwinders know a signal frame by these very bytes.
asm(R"(
  .pushsection .text
  .globl loopsmithReturnFromSignal
  .hidden loopsmithReturnFromSignal
  nop
loopsmithReturnFromSignal:
  mov $15, %rax  # rt_sigreturn
  syscall
  .popsection
)");

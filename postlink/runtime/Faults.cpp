#include "postlink/runtime/Faults.h"

#include "postlink/runtime/System.h"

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

struct Catcher {
  const char *Begin, *Rescue;
  uint64_t Blocked;
  bool HasCaught;
};

} // namespace

constexpr int Signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
constexpr uint64_t SignalBits = 1 << (SIGSEGV - 1) | 1 << (SIGBUS - 1) |
                                1 << (SIGFPE - 1) | 1 << (SIGILL - 1);

[[gnu::tls_model("initial-exec")]] static thread_local Catcher Own;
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

static void onFault(int Signal, siginfo_t *Cause, void *Context) {
  greg_t &Counter =
      static_cast<ucontext_t *>(Context)->uc_mcontext.gregs[REG_RIP];
  bool WasSent = Cause->si_code <= 0;
  if (!WasSent && asWord(Own.Begin) <= Counter &&
      Counter < asWord(Own.Rescue)) {
    Counter = asWord(Own.Rescue);
    Own.HasCaught = true;
    return;
  }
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

void startCatching(const char *Begin, const char *Rescue) {
  constexpr uint64_t HasRestorer = 0x04000000;
  Own = {Begin, Rescue, maskSignals(SIG_UNBLOCK, SignalBits) & SignalBits,
         false};
  lock();
  ++Catchers;
  for (int Signal : Signals) {
    Action Old = {};
    systemCall(SYS_rt_sigaction, Signal, 0, &Old, sizeof Old.Mask);
    if (Old.Handler == onFault)
      continue;
    SetAside[Signal] = Old;
    exchange(Signal, {onFault, SA_SIGINFO | SA_ONSTACK | HasRestorer,
                      loopsmithReturnFromSignal, 0});
  }
  unlock();
}

void stopCatching() {
  lock();
  if (--Catchers == 0)
    for (int Signal : Signals)
      // Another thread may have set a handler meanwhile.
      if (Action Old = exchange(Signal, SetAside[Signal]);
          Old.Handler != onFault)
        exchange(Signal, Old);
  unlock();
  if (Own.Blocked)
    maskSignals(SIG_BLOCK, Own.Blocked);
  Own = {};
}

bool takeFault() {
  return __atomic_exchange_n(&Own.HasCaught, false, __ATOMIC_RELAXED);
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

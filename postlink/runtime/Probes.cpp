// Each thread counts in its own row of a shared file, so the counts need no
// locks, and outlive exec, _exit and crashes.
//
// This file is compiled for general registers only, and calls no library. So a
// probe need not save vector state or align the stack, and is safe in a signal
// handler.

#include "postlink/runtime/Probes.h"

using namespace loopsmith;

namespace {

struct ThreadState {
  /// 0 outside the loop. Inside, 1 plus the passes through its header.
  volatile uint64_t Counters[plan::MaxLoops];
  plan::LoopCounts *Row;
  /// The value of *ProcessToken when Row was claimed.
  uint64_t Token;
};

} // namespace

[[gnu::tls_model("initial-exec")]] static thread_local ThreadState Self;
static plan::CountsHeader *Shared;
static uint32_t RowLength;
/// Differs between a process and its children, which inherit Self.
static uint64_t *ProcessToken;

void runtime::connectProbes(plan::CountsHeader *Counts, uint32_t LoopCount,
                            uint64_t *WipedOnFork) {
  Shared = Counts;
  RowLength = LoopCount;
  ProcessToken = WipedOnFork;
}

int32_t runtime::counterOffset(uint32_t Loop) {
  return reinterpret_cast<intptr_t>(&Self.Counters[Loop]) -
         reinterpret_cast<intptr_t>(__builtin_thread_pointer());
}

static void claimRow() {
  uint64_t Index = __atomic_fetch_add(&Shared->Threads, 1, __ATOMIC_RELAXED);
  __sync_bool_compare_and_swap(ProcessToken, 0, Index + 1);
  auto *Rows = reinterpret_cast<plan::LoopCounts *>(
      reinterpret_cast<char *>(Shared) + plan::CountsOffset);
  Self.Row =
      Rows + RowLength * (Index < plan::MaxThreads ? Index : plan::MaxThreads);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  Self.Token = *ProcessToken;
}

static plan::LoopCounts &ownCounts(uint32_t Loop) {
  if (!Self.Token || Self.Token != *ProcessToken)
    claimRow();
  return Self.Row[Loop];
}

// The counts change only while the counter is open, so a signal handler that
// runs the same loop is noticed.

extern "C" [[gnu::used]] void loopsmithEnter(uint32_t Loop) {
  bool WasOpen = Self.Counters[Loop];
  Self.Counters[Loop] = 1;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  plan::LoopCounts &Counts = ownCounts(Loop);
  ++Counts.Entries;
  if (WasOpen)
    ++Counts.Unpaired;
}

extern "C" [[gnu::used]] void loopsmithLeave(uint32_t Argument) {
  uint32_t Loop = Argument % plan::LastPassIsTest;
  plan::LoopCounts &Counts = ownCounts(Loop);
  uint64_t Counter = Self.Counters[Loop];
  if (Counter < 2)
    ++Counts.Unpaired;
  uint64_t Trips = Counter - 1 - Argument / plan::LastPassIsTest;
  if (!Counts.Exits || Trips < Counts.Min)
    Counts.Min = Trips;
  if (Trips > Counts.Max)
    Counts.Max = Trips;
  Counts.Total += Trips;
  ++Counts.Exits;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  Self.Counters[Loop] = 0;
}

// The registers are those that the System V ABI lets a callee change
// (https://gitlab.com/x86-psABIs/x86-64-ABI, "Register Usage"). lahf and seto
// save the flags at a fraction of the cost of pushf.
asm(R"(
  .macro PROBE name, handler
  .pushsection .text
  .globl \name
  .hidden \name
  .type \name, @function
  .p2align 4
\name:
  push %rax
  lahf
  seto %al
  .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
  push %\register
  .endr
  mov 88(%rsp), %edi  # Above ten registers and the return address.
  call \handler
  .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
  pop %\register
  .endr
  add $127, %al       # Overflows exactly if seto wrote 1.
  sahf
  pop %rax
  ret
  .size \name, . - \name
  .popsection
  .endm

  PROBE loopsmithEnterProbe, loopsmithEnter
  PROBE loopsmithLeaveProbe, loopsmithLeave
)");

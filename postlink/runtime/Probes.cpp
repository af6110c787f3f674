// Counts the instances that a probe's own code does not: a thread's first, the
// sampled ones, the long ones, and those that overlap.
//
// An instance is known by its stack pointer. One that is entered while another
// is open is recursive if it lies deeper. Otherwise an exception or longjmp
// has left the other, which stays unfinished.

#include "postlink/runtime/Probes.h"

#include "postlink/runtime/System.h"

namespace loopsmith::runtime {

using probe::Event;

constexpr uint32_t MaxDepth = 1 << 20;

const char *wayFrom(const probe::Site &Site, unsigned Way) {
  return probe::follow(reinterpret_cast<const int32_t *>(&Site + 1)[Way]);
}

void Visit::goOn(unsigned Way) const { State.Return = wayFrom(Site, Way); }

static uint64_t frameOf(const Visit &Now) {
  return Now.State.Registers[StackPointer] - probe::FrameBytes;
}

static uint64_t untagged(uint64_t Open) { return Open & ~uint64_t(1); }

static void close(Row &Own) {
  if (!Own.Depth) {
    Own.Doing = Row::Nothing;
    Own.Open = 0;
    return;
  }
  --Own.Depth;
  Own.Start = Own.Stack[Own.Depth].Start;
  Own.Open = Own.Stack[Own.Depth].Open;
}

static void suspend(Row &Own) {
  if (!Own.Stack)
    Own.Stack =
        reinterpret_cast<Suspended *>(mapMemory(MaxDepth * sizeof(Suspended)));
  if (Own.Stack && Own.Depth < MaxDepth)
    Own.Stack[Own.Depth++] = {Own.Open, Own.Start};
  else
    Own.Confused = true;
}

static void enter(const Visit &Now) {
  Row &Own = Now.Own;
  while (Own.Open && untagged(Own.Open) <= frameOf(Now))
    close(Own);
  bool IsNested = Own.Open;
  if (IsNested)
    suspend(Own);
  Own.Start = Now.State.valueOf(Now.Subject.Counter);
  Own.Open = frameOf(Now) | 1;
  if (IsNested || Own.Countdown >= 0 || Now.Site.What == Event::EnterAside)
    return;
  if (Now.Subject.Variants)
    beginTrial(Now);
  else
    Now.goOn(sampleInstance(Now));
}

uint64_t tripsAtExit(const Visit &Now) {
  const probe::Subject &Loop = Now.Subject;
  if (Loop.Counter == probe::None)
    return Now.Own.Start + Now.Site.Offset;
  uint64_t Distance =
      Now.State.Registers[Now.Site.Base] + Now.Site.Offset - Now.Own.Start;
  if (Loop.Step < 0)
    Distance = -Distance;
  if (Loop.IsNarrow)
    Distance = uint32_t(Distance);
  return Distance / (Loop.Step < 0 ? -Loop.Step : Loop.Step);
}

static void count(Row &Own, uint64_t Trips) {
  if (Trips < record::SmallTrips) {
    ++Own.Small[Trips];
    return;
  }
  if (!Own.LargeMin || Trips < Own.LargeMin)
    Own.LargeMin = Trips;
  if (Trips > Own.LargeMax)
    Own.LargeMax = Trips;
  Own.LargeTotal += Trips;
  ++Own.Large[63 - __builtin_clzll(Trips)];
}

static void leave(const Visit &Now) {
  Row &Own = Now.Own;
  while (Own.Depth && untagged(Own.Stack[Own.Depth - 1].Open) <= frameOf(Now))
    close(Own);
  if (!Own.Open ||
      (untagged(Own.Open) != frameOf(Now) && !Now.Subject.MovesStack)) {
    Own.Confused = true;
    return;
  }
  if (!Own.Depth && Own.Doing == Row::Trying)
    return continueTrial(Now);
  uint64_t Trips = tripsAtExit(Now);
  count(Own, Trips);
  if (!Own.Depth && Own.Doing != Row::Nothing)
    endSample(Now, Trips);
  close(Own);
}

static void dispatch(const Visit &Now) {
  switch (Now.Site.What) {
  case Event::Enter:
  case Event::EnterAside:
    return enter(Now);
  case Event::Leave:
    return leave(Now);
  case Event::Pass:
  case Event::Block:
  case Event::Access:
    return Now.goOn(watchEvent(Now));
  case Event::Call:
    return sampleArguments(Now);
  case Event::Check:
  case Event::Bail:
    return continueTrial(Now);
  }
}

/// Only an entry makes a row: a child process may be born inside a loop.
static Row *findRow(Thread &Self, const probe::Site &Site, uint32_t Index) {
  Row *&Own = (&Self.Rows[0])[Index];
  bool Enters = Site.What == Event::Enter || Site.What == Event::EnterAside ||
                Site.What == Event::Call;
  if (Own || !Enters)
    return Own;
  Own = static_cast<Row *>(
      append(Self, record::Kind::Counts, sizeof(Row), Index));
  if (Own)
    Own->Countdown = -1;
  return Own;
}

extern "C" [[gnu::used, gnu::visibility("hidden")]] void
loopsmithHandle(Frame &State) {
  auto Address = reinterpret_cast<uintptr_t>(State.Return);
  const auto &Site = *reinterpret_cast<const probe::Site *>(
      Address + -Address % probe::SiteAlignment);
  const auto &Subject =
      *reinterpret_cast<const probe::Subject *>(probe::follow(Site.ToSubject));
  State.Registers[StackPointer] =
      reinterpret_cast<uintptr_t>(&State + 1) + probe::RedZone;
  State.Return = wayFrom(Site, probe::Plain);
  Thread *Self = ownThread();
  if (!Self)
    return;
  if (Self->IsBusy)
    return markLost();
  Self->IsBusy = true;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (Row *Own = findRow(*Self, Site, Subject.Index))
    dispatch({State, Site, Subject, *Self, *Own});
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  Self->IsBusy = false;
}

} // namespace loopsmith::runtime

// To an unwinder the handler is a signal frame, since the probe goes on at its
// return address but need not have been called from just before that.
//
// The compiler may call memcpy and memset, and the C library's would change
// vector registers.
asm(R"(
  .pushsection .text
  .macro SAVE registers:vararg
  .irp register, \registers
  push %\register
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset %\register, 0
  .endr
  .endm
  .macro RESTORE registers:vararg
  .irp register, \registers
  pop %\register
  .cfi_adjust_cfa_offset -8
  .cfi_restore %\register
  .endr
  .endm

  .globl loopsmithHandler, memcpy, memset
  .hidden loopsmithHandler, memcpy, memset
  .type loopsmithHandler, @function
  .p2align 4
loopsmithHandler:
  .cfi_startproc
  .cfi_signal_frame
  .cfi_def_cfa_offset 8 + 128
  .cfi_rel_offset %rip, 0
  pushfq
  .cfi_adjust_cfa_offset 8
  SAVE r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp
  push %rax           # The stack pointer's place.
  .cfi_adjust_cfa_offset 8
  SAVE rbx, rdx, rcx, rax
  cld
  mov %rsp, %rdi
  mov %rsp, %rbx
  .cfi_def_cfa_register %rbx
  and $-16, %rsp
  call loopsmithHandle
  mov %rbx, %rsp
  .cfi_def_cfa_register %rsp
  RESTORE rax, rcx, rdx, rbx
  add $8, %rsp
  .cfi_adjust_cfa_offset -8
  RESTORE rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
  popfq
  .cfi_adjust_cfa_offset -8
  ret $128
  .cfi_endproc
  .size loopsmithHandler, . - loopsmithHandler

memcpy:
  .cfi_startproc
  mov %rdi, %rax
  mov %rdx, %rcx
  rep movsb
  ret

memset:
  mov %rdi, %r8
  mov %esi, %eax
  mov %rdx, %rcx
  rep stosb
  mov %r8, %rax
  ret
  .cfi_endproc
  .popsection
)");

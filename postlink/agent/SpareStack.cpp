#include "postlink/agent/SpareStack.h"

#include "postlink/agent/Agent.h"

#include <csignal>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" [[gnu::visibility("hidden")]] void
loopsmithCallOnStack(void *Argument, void (*Body)(void *), void *Top);

namespace loopsmith::agent {

void callOnSpareStack(void *Argument, void (*Body)(void *)) {
  constexpr size_t Bytes = size_t(128) << 10;
  KeepErrno Keep;
  auto *Stack = static_cast<char *>(allocate(Bytes));
  if (!Stack)
    return;
  uint64_t All = UINT64_MAX, Before = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &All, &Before, sizeof All);
  loopsmithCallOnStack(Argument, Body, Stack + Bytes);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &Before, nullptr, sizeof All);
  release(Stack, Bytes);
}

} // namespace loopsmith::agent

asm(R"(
  .pushsection .text
  .globl loopsmithCallOnStack
  .hidden loopsmithCallOnStack
  .type loopsmithCallOnStack, %function
  .p2align 2
loopsmithCallOnStack:
  .cfi_startproc)"
#ifdef __x86_64__
    R"(
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8)"
#else
    R"(
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], 16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30)"
#endif
    R"(
  ret
  .cfi_endproc
  .size loopsmithCallOnStack, . - loopsmithCallOnStack
  .popsection
)");

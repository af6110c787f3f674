// What the runtime needs to be copied into a file. The copy is not relocated
// and cannot be written, so it has no variables: its state lies in zeroed
// memory that `instrument` adds to the file. It has no thread-local storage
// either, and looks each thread up.

#include "postlink/runtime/Probes.h"

extern "C" [[gnu::visibility(
    "hidden")]] const loopsmith::probe::Embedding LoopsmithPlan;

namespace loopsmith::runtime {

const probe::Embedding &embedding() { return LoopsmithPlan; }

Process &processState() {
  return *reinterpret_cast<Process *>(
      reinterpret_cast<uintptr_t>(&LoopsmithPlan) + LoopsmithPlan.ToState);
}

void rememberThread(Thread &) {}

// An instrumented file has no variants, so these are never reached.
void beginTrial(const Visit &) {}
void continueTrial(const Visit &) {}

static_assert(sizeof(probe::Embedding) == 40 && probe::StateBytes == 0x12000 &&
              offsetof(Process, Threads) == 0x8000 &&
              offsetof(Process, HasThreadPointer) == 0x10000);

} // namespace loopsmith::runtime

// `instrument` finds its way by the three exported names. lahf and seto save
// the flags at a fraction of the cost of pushf.
asm(R"(
  .pushsection .text
  .macro EXPORT name
  .globl \name
  .type \name, @function
  .p2align 4
\name:
  .endm

EXPORT loopsmithEmbedding
  .globl LoopsmithPlan
  .hidden LoopsmithPlan
  .zero 8
  .size loopsmithEmbedding, 8
LoopsmithPlan:
  .zero 40

EXPORT loopsmithEnterHandler
  .cfi_startproc
  jmp loopsmithHandler
  .cfi_endproc
  .size loopsmithEnterHandler, . - loopsmithEnterHandler

EXPORT loopsmithFindTable
  .cfi_startproc
  push %rax
  .cfi_adjust_cfa_offset 8
  lahf
  seto %al
  push %rax
  .cfi_adjust_cfa_offset 8
  push %rdx
  .cfi_adjust_cfa_offset 8
  lea LoopsmithPlan(%rip), %rdx
  add (%rdx), %rdx
  cmpl $0, 0x10000(%rdx)
  je 2f
  mov %fs:0, %rcx
  imul $0x61c88647, %ecx, %eax
  shr $20, %eax
1:
  cmp (%rdx,%rax,8), %rcx
  jne 4f
  mov 0x8000(%rdx,%rax,8), %rcx
  test %rcx, %rcx
  jnz 3f
2:
  lea 0x12000(%rdx), %rcx  # The empty table.
3:
  .cfi_remember_state
  pop %rdx
  .cfi_adjust_cfa_offset -8
  pop %rax
  .cfi_adjust_cfa_offset -8
  add $127, %al            # Overflows exactly if seto wrote 1.
  sahf
  pop %rax
  .cfi_adjust_cfa_offset -8
  ret
4:
  .cfi_restore_state
  cmpq $0, (%rdx,%rax,8)
  je 2b
  inc %eax
  and $4095, %eax
  jmp 1b
  .cfi_endproc
  .size loopsmithFindTable, . - loopsmithFindTable
  .popsection
)");

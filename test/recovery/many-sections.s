# From 65,280 sections on, a symbol's section is listed in a table of its own.

# RUN: clang -c %s -o %t.o
# RUN: %list %t.o | %fields calls | FileCheck %s --match-full-lines
# CHECK: last calls=[callee]

  .macro filler
  .section .text.filler\@, "ax", @progbits
  ret
  .endm
  .rept 65600
  filler
  .endr

  .section .text.callee, "ax", @progbits
  .globl callee
  .type callee, @function
callee:
  ret
  .size callee, . - callee

  .section .text.last, "ax", @progbits
  .globl last
  .type last, @function
last:
  push %rbx
  mov %rdi, %rbx
1:
  call callee
  dec %rbx
  jnz 1b
  pop %rbx
  ret
  .size last, . - last

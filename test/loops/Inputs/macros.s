  .intel_syntax noprefix
  .macro function name
  .globl \name
  .type \name, @function
\name:
  .endm

# Closes the loop that starts at the label 1, and the function.
  .macro next
  inc rax
  cmp rax, rdx
  jne 1b
  ret
  .endm

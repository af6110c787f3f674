        .intel_syntax noprefix

        .macro FUNCTION name
        .text
        .globl \name
        .type \name, @function
        .p2align 4
\name:
        .endm
        .macro END name
        .size \name, . - \name
        .endm

        .section .note.GNU-stack, "", @progbits

# RUN: clang --target=x86_64-linux-gnu -nostdlib -fuse-ld=lld -shared %s -o %t
# RUN: %list %t | %fields kind irreducible paths \
# RUN:   | FileCheck %s --match-full-lines --implicit-check-not=kind

        .intel_syntax noprefix
        .macro FUNCTION name
        .type \name, @function
\name:
        .endm

# CHECK: two_entries kind=innermost irreducible=true paths=1
FUNCTION two_entries
        test esi, esi
        jz 2f
1:      inc eax
2:      dec edi
        jnz 1b
        ret

# The data reads as "jmp .", and as the start of a long instruction.
# CHECK: data_inside kind=innermost irreducible=false paths=1
FUNCTION data_inside
        jmp 1f
        .byte 0xeb, 0xfe, 0x48, 0xb8
1:      dec edi
        jnz 1b
        ret

# Neither call returns, so no path leads back.
FUNCTION no_return
1:      test edi, edi
        jz 2f
        call abort@PLT
        jmp 1b
2:      call give_up
        jmp 1b

FUNCTION give_up
        push rax
        call [rip + __stack_chk_fail@GOTPCREL]

# CHECK: padded kind=outermost irreducible=false paths=1
# CHECK: padded kind=innermost irreducible=false paths=1
FUNCTION padded
1:      mov ecx, 8
        .nops 300
2:      add rax, qword ptr fs:[8 * rcx]
        jo 3f
        dec ecx
        jnz 2b
        dec edi
        jnz 1b
3:      jmp qword ptr fs:[16]

# Loops that a careless variant would spoil. Each takes two arrays in rdi and
# rsi, and its trip count in rdx.
        .include "functions.inc"

# cells[other[i] % 1024] += i. The first is given one array for both.
        .irp name, aliased, apart
FUNCTION \name
        xor eax, eax
1:      mov rcx, [rsi + 8 * rax]
        and ecx, 1023
        add [rdi + 8 * rcx], rax
        inc rax
        cmp rax, rdx
        jne 1b
        ret
END \name
        .endr

FUNCTION atomic
        xor eax, eax
        shr edx, 2
1:      lock add [rdi + 8 * rax], rax
        inc rax
        cmp rax, rdx
        jne 1b
        ret
END atomic

FUNCTION calling
        xor eax, eax
1:      call 2f
        imul rax, rax, 5
        imul rax, rax, 7
        dec rdx
        jne 1b
        ret
END calling
FUNCTION callee
2:      inc rax
        ret
END callee

FUNCTION counter_in_memory
        mov qword ptr [rsp - 8], 0
1:      mov rax, [rsp - 8]
        add [rdi + 8 * rax], rax
        inc qword ptr [rsp - 8]
        cmp [rsp - 8], rdx
        jne 1b
        ret
END counter_in_memory

# Another thread works on the elements in between.
FUNCTION every_other
1:      mov rax, [rsi]
        add [rdi], rax
        add rsi, 8
        add rdi, 16
        dec rdx
        jne 1b
        ret
END every_other

# It divides by zero if it loads the number that stands in for arrays.
FUNCTION faulting
        mov r8, rdx
        mov r9, 0x3ff3c0ca3ff3c0ca
        shr r8d, 2
1:      mov rcx, [rsi + 8 * r8]
        xor rcx, r9
        mov rax, -1
        xor edx, edx
        div rcx
        mov [rdi + 8 * r8], rax
        dec r8
        jne 1b
        ret
END faulting

# Its product overflows on that number, and stays 1 on the true ones.
FUNCTION overflowing
        mov eax, 1
        cvtsi2sd xmm1, eax
        movapd xmm0, xmm1
1:      movq xmm2, [rsi + 8 * rdx]
        psrlq xmm2, 20
        psllq xmm2, 20
        addsd xmm2, xmm1
        mulsd xmm0, xmm2
        dec rdx
        jne 1b
        movq rax, xmm0
        ret
END overflowing

# It ends when the next element, which it has just written, is the last.
FUNCTION steered
        mov qword ptr [rdi], 0
1:      mov rax, [rdi]
        inc rax
        mov [rdi + 8], rax
        add rdi, 8
        cmp rax, rdx
        jne 1b
        ret
END steered

FUNCTION waiting
1:      cmp qword ptr [rdi], 0
        je 1b
        ret
END waiting

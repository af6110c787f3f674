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
2:      test al, 1
        jz 3f
        inc rax
3:      inc rax
        ret
END callee

# Its callee has a frame, stores, and calls a math function. On the number that
# stands in for arrays, that sets errno.
FUNCTION with_callee
        push rbx
        push r12
        push r13
        mov r12, rdi
        mov r13, rsi
        mov rbx, rdx
        shr ebx, 3
1:      lea rdi, [r12 + 8 * rbx]
        movq xmm0, [r13 + 8 * rbx]
        call straight
        .rept 8
        imul rax, rax
        .endr
        dec rbx
        jne 1b
        xor eax, eax
        pop r13
        pop r12
        pop rbx
        ret
END with_callee
FUNCTION straight
        push rbp
        mov rbp, rsp
        push rbx
        and rsp, -32
        sub rsp, 64
        mov rbx, rdi
        psrlq xmm0, 20
        psllq xmm0, 20
        movaps [rsp + 16], xmm0
        movaps xmm0, [rsp + 16]
        call asin@PLT
        inc qword ptr [rbx]
        mov rbx, [rbp - 8]
        leave
        ret
END straight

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

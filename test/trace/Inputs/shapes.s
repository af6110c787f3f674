# Loops of awkward shapes. Each function takes its trip count in rdi, and
# returns a value that a careless probe would change.
        .include "functions.inc"

# Flags live into the loop, round it and out of it.
FUNCTION live_flags
        mov eax, 0x7fffffff
        mov rcx, rdi
        xor edx, edx
        xor esi, esi
        add eax, 1
1:      seto sil
        lea rdx, [rsi + 2 * rdx]
        setz sil
        lea rdx, [rdx + rsi]
        sets sil
        lea rdx, [rdx + rsi]
        adc eax, 0x7654321f
        loop 1b
        pushfq
        pop rsi
        and esi, 0x8d5
        add rax, rsi
        add rax, rdx
        ret
END live_flags

# Every general register and the whole red zone hold something.
FUNCTION red_zone
        .irp offset, 8, 16, 24, 32, 64, 120, 128
        mov qword ptr [rsp - \offset], \offset
        .endr
        .irp register, rax, rcx, rdx, rsi, r8, r9, r10, r11
        lea \register, [rdi + 17]
        .endr
1:      setc al
        add [rsp - 128], rdi
        sub rdi, 1
        jnz 1b
        .irp offset, 8, 16, 24, 32, 64, 120, 128
        add rax, [rsp - \offset]
        .endr
        .irp register, rcx, rdx, rsi, r8, r9, r10, r11
        add rax, \register
        .endr
        ret
END red_zone

# RIP-relative operands, one with an immediate after the displacement.
FUNCTION relative
        mov qword ptr [rip + cell], 0
1:      add qword ptr [rip + cell], 1000
        imul rax, [rip + cell], 3
        dec rdi
        jnz 1b
        ret
END relative

# The header is the last four bytes, so its jump needs a step between.
FUNCTION late_header
        xor eax, eax
        jmp 2f
1:      lea rax, [rax + 2 * rdi + 1]
        imul rax, rax
2:      dec edi
        jns 1b
        ret
END late_header

FUNCTION jump_table
        xor eax, eax
        lea rdx, [rip + table]
1:      mov ecx, edi
        and ecx, 3
        cmp ecx, 2
        ja 5f
        movsxd rcx, dword ptr [rdx + 4 * rcx]
        add rcx, rdx
        jmp rcx
.Lcase0: add rax, 3
        jmp 5f
.Lcase1: imul rax, rax, 7
.Lcase2: not rax
5:      add rax, rdi
        dec rdi
        jnz 1b
        ret
END jump_table

# Calls: at the header, through the stack, through a slot, and back to back.
FUNCTION calls
        lea rax, [rip + mix]
        push rax
        xor eax, eax
1:      call mix
        call [rsp]
        call [rip + slot]
        .rept 4
        imul rax, rax, 5
        .endr
        dec rdi
        jnz 1b
        pop rcx
        ret
END calls

FUNCTION mix
        lea rax, [rax + 2 * rax + 1]
        ret
END mix

FUNCTION too_short
        mov eax, edi
1:      dec edi
        jnz 1b
        ret
END too_short

FUNCTION side_entry
        xor eax, eax
        test dil, 1
        jnz 2f
1:      add rax, rdi
2:      imul rax, rax, 3
        imul rax, rax, 5
        dec rdi
        jnz 1b
        ret
END side_entry

FUNCTION entered_from_afar
        xor eax, eax
1:      add rax, rdi
.Lmiddle:
        imul rax, rax, 3
        dec rdi
        jnz 1b
        ret
END entered_from_afar

FUNCTION intruder
        {disp32} jmp .Lmiddle
END intruder

        .section .rodata
table:  .long .Lcase0 - table, .Lcase1 - table, .Lcase2 - table
        .data
cell:   .quad 0
slot:   .quad mix

# Code that must not stop the analysis of the rest.

# RUN: clang -I %S/Inputs -c %s -o %t.o
# RUN: loopsmith loops --cpu skylake --format json --simulate %t.o \
# RUN:   | %fields paths unknown_because issues.rule | FileCheck %s
# RUN: loopsmith loops --cpu skylake-avx512 --format json %t.o --function evex \
# RUN:   | %fields flops_per_iteration bytes_loaded bytes_stored strides issues.rule \
# RUN:   | FileCheck %s --check-prefix=EVEX
# RUN: loopsmith loops --cpu skylake-avx512 --format json %t.o --function high_registers \
# RUN:   | %fields flops_per_iteration vectorization_ratio | FileCheck %s --check-prefix=SCALAR

  .include "macros.s"

# CHECK: undecodable paths=1 unknown_because=the bytes at 0x3 are no instruction that Loopsmith knows
function undecodable
1:inc rax
  .byte 0x06
  next

# CHECK: evex paths=1 unknown_because=the model of skylake lacks 'vfmadd231pd zmm0, zmm1, [rsi] {1to8}' at
# EVEX: evex flops_per_iteration=16 bytes_loaded=104 bytes_stored=64 strides=1/2/0/0/1 rule=[gather-scatter,indirect-access,
# EVEX-SAME: masked
function evex
1:vfmadd231pd zmm0, zmm1, [rsi]{1to8}
  vmovdqu ymm3, [rcx]
  kxnorw k2, k0, k0
  vgatherdpd zmm2{k2}, [r8+ymm3*8]
  vmovupd [rdi+64]{k1}, zmm2
  add rdi, 64
  add rcx, 32
  next

# CHECK: branchy paths=1073741824 unknown_because=null rule=[many-paths
function branchy
1:
  .rept 30
  test rax, rsi
  je 2f
  add rax, rcx
2:
  .endr
  next

# CHECK: early_exit paths=1 unknown_because=null
function early_exit
1:cmp dword ptr [rdi], 0
  je 2f
  .nops 60
  add rdi, 4
  next
2:jmp qword ptr fs:[rax]

# CHECK: calls paths=1 unknown_because=null rule=[math-call,call{{.*}}]
function calls
1:call exp
  call helper
  cmp rbx, fs:[40]
  jne 2f
  next
2:call __stack_chk_fail
  jmp 1b

# SCALAR: high_registers flops_per_iteration=4 vectorization_ratio=0
function high_registers
1:vmulsd xmm19, xmm18, xmm17
  vfmadd231sd xmm20, xmm18, xmm17
  vaddss xmm21, xmm18, xmm17
  next

# What-ifs on Skylake, and the corrections for Zen 4.

# RUN: clang -I %S/Inputs -c %s -o %t.o
# RUN: loopsmith loops --cpu skylake --format json %t.o \
# RUN:   | %fields role cycles_per_iteration what_ifs.no_scalar_integer what_ifs.fp_only \
# RUN:       what_ifs.fp_vectorized what_ifs.fully_vectorized what_ifs.perfect_flow | FileCheck %s
# RUN: loopsmith loops --cpu znver4 --format json %t.o \
# RUN:   | %fields cycles_per_iteration model.bottleneck model.bottleneck_work | FileCheck %s --check-prefix=ZEN

  .include "macros.s"

# Four loads take two cycles. Packing the arithmetic alone leaves them.
# CHECK: unit role=main cycles_per_iteration=2 no_scalar_integer=1 fp_only=1.333 fp_vectorized=1 fully_vectorized=4 perfect_flow=1
function unit
1:vmovsd xmm0, [rdi+rax*8]
  vaddsd xmm0, xmm0, [rsi+rax*8]
  vaddsd xmm0, xmm0, [r8+rax*8]
  vaddsd xmm0, xmm0, [r9+rax*8]
  next

# With a stride, the loads stay scalar however far the loop is vectorized.
# CHECK: strided role=main cycles_per_iteration=2 no_scalar_integer=1 fp_only=1.333 fp_vectorized=1 fully_vectorized=1 perfect_flow=1
function strided
1:vmovsd xmm0, [rdi+rax*8]
  vaddsd xmm0, xmm0, [rsi+rax*8]
  vaddsd xmm0, xmm0, [r8+rax*8]
  vaddsd xmm0, xmm0, [r9+rax*8]
  add rax, 5
  cmp rax, rdx
  jne 1b
  ret

# One full vector does not hide what the scalar rest could gain. Four iterations
# need 4 + 3 turns of two ports, where they needed 16.
# CHECK: partly role=main cycles_per_iteration=2 {{.*}} fp_vectorized=2.286 fully_vectorized=2.286
function partly
1:vmulpd ymm0, ymm8, ymm9
  vmulsd xmm1, xmm10, xmm11
  vmulsd xmm2, xmm10, xmm12
  vmulsd xmm3, xmm10, xmm13
  next

# Three multiplications share one port.
# CHECK: indexing role=main cycles_per_iteration=3 no_scalar_integer=3
function indexing
1:imul rcx, rax, 3
  imul rcx, rcx, 5
  imul rcx, rcx, 7
  vaddsd xmm0, xmm1, [rdi+rcx*8]
  next

# Its two paths take one and two jumps.
# CHECK: branching role=main cycles_per_iteration=1.5 {{.*}} perfect_flow=1.5
function branching
1:test rax, rsi
  je 2f
  vaddsd xmm0, xmm1, xmm1
2:next

# A 512-bit store takes two turns.
# ZEN: wide cycles_per_iteration=2 bottleneck=Zn4VectorStore bottleneck_work=store
function wide
1:vmovupd [rdi], zmm0
  add rdi, 64
  next

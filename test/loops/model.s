# Limits that follow from Skylake's ports and latencies: two loads and one store
# a cycle, 4 cycles for FP arithmetic, and 5 for a scalar load.

# RUN: clang -I %S/Inputs -c %s -o %t.o
# RUN: loopsmith loops --cpu skylake --format json %t.o > %t.json
# RUN: %fields cycles_per_iteration model.bottleneck model.recurrence_through_memory < %t.json | FileCheck %s
# RUN: %fields what_ifs.no_recurrence what_ifs.fully_vectorized what_ifs.no_divide issues.rule < %t.json \
# RUN:   | FileCheck %s --check-prefix=GAIN
# RUN: loopsmith loops --cpu skylake --format json --simulate %t.o \
# RUN:   | %fields model.simulated | FileCheck %s --check-prefix=SIMULATED
# RUN: loopsmith loops --cpu skylake --function '^sum$' %t.o | FileCheck %s --check-prefix=TEXT

  .include "macros.s"

# CHECK: sum cycles_per_iteration=4 bottleneck=recurrence recurrence_through_memory=false
# GAIN: sum no_recurrence=4 fully_vectorized=4 no_divide=1 rule=[reduction-cycle,not-vectorized]
# SIMULATED: sum simulated=4{{$}}
# TEXT: Cycles 4 in simulation, limited by a recurrence
# TEXT: 4.00x as fast
# TEXT: Busy recurrence: 4; front end: 1; execution ports 0, 1, 5 and 6: 0.75
# TEXT: Issue reduction-cycle: each iteration waits for the sum
# TEXT: 0 * vaddsd xmm0, xmm0, qword ptr [rdi+rax*8]
function sum
1:vaddsd xmm0, xmm0, [rdi+rax*8]
  next

# a[i+2] = a[i] * s: two chains share the 9 cycles, and lanes cannot help.
# CHECK: lagged cycles_per_iteration=4.5 bottleneck=recurrence recurrence_through_memory=true
# GAIN: lagged no_recurrence=4.5 fully_vectorized=1 no_divide=1 rule=[recurrence,not-vectorized]
# SIMULATED: lagged simulated=4.5{{$}}
function lagged
1:vmulsd xmm1, xmm0, [rdi+rax*8]
  vmovsd [rdi+rax*8+16], xmm1
  next

# a[i] = a[i+2] * s reads ahead of its stores, so nothing waits.
# CHECK: ahead cycles_per_iteration=1 {{.*}} recurrence_through_memory=false
# GAIN: ahead no_recurrence=1 fully_vectorized=4
function ahead
1:vmulsd xmm1, xmm0, [rdi+rax*8+16]
  vmovsd [rdi+rax*8], xmm1
  next

# CHECK: global cycles_per_iteration=9 bottleneck=recurrence recurrence_through_memory=true
function global
1:vaddsd xmm1, xmm0, [rip+total]
  vmovsd [rip+total], xmm1
  next

# CHECK: per_thread cycles_per_iteration=9 bottleneck=recurrence recurrence_through_memory=true
function per_thread
1:vaddsd xmm1, xmm0, fs:[-8]
  vmovsd fs:[-8], xmm1
  next

# CHECK: chase cycles_per_iteration=5 bottleneck=recurrence
# GAIN: chase {{.*}} fully_vectorized=1 {{.*}}indirect-access
function chase
1:mov rdi, [rdi]
  test rdi, rdi
  jne 1b
  ret

# CHECK: divide cycles_per_iteration=8 bottleneck=SKLFPDivider
# GAIN: divide no_recurrence=1 fully_vectorized=1 no_divide=8 rule=[expensive-fp]
function divide
1:vdivpd ymm1, ymm0, [rdi]
  add rdi, 32
  cmp rdi, rdx
  jne 1b
  ret

  .bss
total:
  .quad 0

# An instruction that needs more ports than the CPU has is simulated all the same.

# RUN: clang -I %S/Inputs -c %s -o %t.o
# RUN: for cpu in icelake-server skylake haswell sapphirerapids znver3; do \
# RUN:   loopsmith loops --cpu $cpu --format json --simulate %t.o \
# RUN:     | %fields model.simulated | FileCheck %s; \
# RUN: done

  .include "macros.s"

# CHECK: narrow simulated={{[1-9]}}
function narrow
1:div esi
  dec rcx
  jnz 1b
  ret

# CHECK: wide simulated={{[1-9]}}
function wide
1:idiv rsi
  dec rcx
  jnz 1b
  ret

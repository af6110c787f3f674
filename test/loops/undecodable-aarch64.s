// RUN: clang --target=aarch64-linux-gnu -c %s -o %t.o
// RUN: loopsmith loops --format json %t.o | %fields instructions unknown_because | FileCheck %s

// CHECK: odd instructions=3 unknown_because=the bytes at 0x0 are no instruction that Loopsmith knows
  .globl odd
  .type odd, %function
odd:
  .inst 0xffffffff
  subs x0, x0, 1
  b.ne odd
  ret

// Code that shares a segment with variables stays writable.

// RUN: clang -g -O1 -Wl,--no-warn-rwx-segments %s -o %t
// RUN: loopsmith analyze --force --depth trace --rate 10000 -o %t.run -- %t
// RUN: FileCheck %s < %t.run/traced-output.txt
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s --check-prefix=TRIPS
// CHECK: 20000 rounds
// TRIPS: stir: 20000 instances

#include <stdio.h>

__asm__(".pushsection .mixed, \"awx\"\nrounds: .long 0\n.popsection");
extern volatile int rounds;
static volatile unsigned state = 1;

__attribute__((noinline, section(".mixed"))) static void stir(int count) {
  for (int i = 0; i < count; i++)
    state = state * 31 + 7;
}

int main(int count, char **arguments) {
  (void)arguments;
  for (rounds = 0; rounds < 20000; rounds++)
    stir(1000 * count);
  printf("%d rounds\n", rounds);
}

// The second run reads what the first one read.

// RUN: clang -g -O1 %s %S/../Inputs/spin.c -o %t
// RUN: printf 'skipped\n20000000\n30000000\n' > %t.input
// RUN: tail -n 2 %t.input \
// RUN:   | loopsmith analyze --force --depth trace -o %t.run -- %t
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s
// RUN: (read -r line; loopsmith analyze --force --depth trace -o %t.run -- %t) \
// RUN:   < %t.input
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s
// CHECK: spin: 2 instances, 20000000 to 30000000 trips, 50000000 in all

// An input that never ends holds nothing up.
// RUN: (yes 20000000 || true) \
// RUN:   | loopsmith analyze --force --depth trace -o %t.run -- %t
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s --check-prefix=ENDLESS
// ENDLESS: spin: 3 instances, 20000000 to 20000000 trips

// A second run that fails gives no counts.
// RUN: rm -rf %t.once
// RUN: echo 50000000 | loopsmith analyze --force --depth trace -o %t.run -- \
// RUN:   sh -c '%t && mkdir %t.once' | FileCheck %s --check-prefix=FAILS
// FAILS: Warning Trip counts are unknown: the run with probes exited with

#include <stdio.h>
#include <stdlib.h>

unsigned long spin(long trips);

int main(void) {
  char line[32];
  for (int i = 0; i < 3 && fgets(line, sizeof line, stdin); i++)
    printf("%lu\n", spin(strtol(line, NULL, 10)));
  return 0;
}

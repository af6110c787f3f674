// GCC moves the unlikely path to "scan.cold", which stays part of the loop even
// when no symbol says so. A call that never returns closes no loop.

// RUN: gcc -g -O2 -shared -fPIC -fstack-protector-all %s -o %t
// RUN: nm %t | grep scan.cold
// RUN: %list %t | %fields paths \
// RUN:   | FileCheck %s --match-full-lines --implicit-check-not=paths
// RUN: strip %t
// RUN: %list %t | %fields paths \
// RUN:   | FileCheck %s --match-full-lines --implicit-check-not=paths

// CHECK: scan paths=2

#include <stdlib.h>

__attribute__((cold)) void complain(long index);

void scan(const int *values, long count) {
  for (long i = 0; i < count; i++) {
    if (values[i] < 0)
      complain(i);
    if (values[i] == 7)
      abort();
  }
}

// RUN: clang -O1 -I%S/../Inputs %s %S/Inputs/shapes.s -o %t
// RUN: %t > %t.plain
// RUN: loopsmith analyze --force --depth trace --rate 10000 -o %t.run -- %t
// RUN: diff %t.plain %t.run/traced-output.txt
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s --match-full-lines

// CHECK-DAG: live_flags: 20000 instances, 1000 to 1001 trips, 20010000 in all
// CHECK-DAG: red_zone: 20000 instances, 1000 to 1001 trips, 20010000 in all
// CHECK-DAG: relative: 20000 instances, 1000 to 1001 trips, 20010000 in all
// CHECK-DAG: late_header: 20000 instances, 1000 to 1001 trips, 20010000 in all
// CHECK-DAG: jump_table: 20000 instances, 1000 to 1001 trips, 20010000 in all
// CHECK-DAG: calls: 20000 instances, 1000 to 1001 trips, 20010000 in all
// CHECK-DAG: too_short: the loop is too short to hold the jumps to its probes
// CHECK-DAG: side_entry: 20000 instances, 1000 to 1000 trips, 20000000 in all
// CHECK-DAG: entered_from_afar: another function may jump into the loop

#include <stdio.h>

typedef unsigned long shape(long trips);
shape live_flags, red_zone, relative, late_header, jump_table, calls, too_short,
    side_entry, entered_from_afar;

int main(void) {
  shape *const shapes[] = {live_flags,  red_zone,   relative,
                           late_header, jump_table, calls,
                           too_short,   side_entry, entered_from_afar};
  for (unsigned i = 0; i < sizeof shapes / sizeof *shapes; i++) {
    unsigned long hash = 0;
    for (int round = 0; round < 20000; round++)
      hash = hash * 31 + shapes[i](1000 + round % 2);
    printf("%lx\n", hash);
  }
  return 0;
}

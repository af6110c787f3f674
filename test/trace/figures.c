// What a trace says besides the trips: histograms, paths, streams, call sites,
// arguments and rates.

// RUN: clang -g -O1 %s -o %t
// RUN: loopsmith analyze --force --depth trace --rate 10000 -o %t.run -- %t
// RUN: %S/Inputs/list-figures %t.run | FileCheck %s --match-full-lines

// CHECK: filter: 4000 instances of 4096
// CHECK-NEXT: paths: 75%, 25%
// CHECK: gather: 4000 instances of 1024
// CHECK-NEXT: paths: 100%
// CHECK-DAG: stream index: stride 4, span 4096
// CHECK-DAG: stream x: stride None, span {{32[0-9]+}}
// CHECK: walk: 10000 instances of 10, 10000 instances of 1000
// CHECK-NEXT: paths: 100%
// CHECK-NEXT: stream {{.*}}: stride 24, span {{[0-9]+}}
// CHECK-NEXT: call sites: main with 10 trips, main with 1000 trips
// CHECK-NEXT: bytes for each FLOP: 8
// CHECK: walk: 20000 calls, n from 10 to 1000, step from 3 to 3

// RUN: loopsmith report %t.run --show trips,buckets,streams,arguments \
// RUN:   | FileCheck %s --check-prefix=TEXT
// TEXT-DAG: figures.c:{{[0-9]+ +}}20,000 10 505 1,000
// TEXT-DAG: Instances by cycles per iteration
// TEXT-DAG: figures.c:{{[0-9]+}} index 4 100.0% 4,096 4,096
// TEXT-DAG: walk 20,000 step 3 3 3 (100%)

// RUN: loopsmith analyze --force --depth trace --buckets 0.01,1000 \
// RUN:   --loops 1 -o %t.run -- %t
// RUN: %query %t.run "loops[0]['trace']['buckets'][0]" \
// RUN:   "[loop.get('trips_unknown_because') for loop in loops]" \
// RUN:   | FileCheck %s --check-prefix=OWN
// OWN: 'from': 0.01, 'to': 1000.0,
// OWN: it is not among the 1 hottest loops; see --loops

// RUN: %exit 2 loopsmith analyze --depth trace --buckets 4,2 -- %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BAD
// BAD: error: --buckets

#include <stdio.h>

enum { Length = 4096 };

#define KERNEL __attribute__((noinline))

KERNEL double walk(const volatile double *x, int n, long step) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i * step];
  return sum;
}

KERNEL double gather(const volatile double *x, const int *index, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[index[i]];
  return sum;
}

KERNEL void filter(volatile double *x, int n) {
  for (int i = 0; i < n; i++)
    if (x[i] > 2)
      x[i] = 3;
}

int main(int count, char **words) {
  static double x[Length];
  static int index[Length];
  double sum = !words;
  for (int i = 0; i < Length; i++) {
    x[i] = i % 4;
    index[i] = i * i % (Length - 3);
  }
  for (int round = 0; round < 10000; round++) {
    sum += walk(x, 10 * count, 3L * count);
    sum += walk(x, 1000 * count, 3L * count);
  }
  for (int round = 0; round < 4000; round++) {
    sum += gather(x, index, 1024 * count);
    filter(x, Length * count);
  }
  printf("%g\n", sum);
  return 0;
}

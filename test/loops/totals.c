// Without a run, each innermost source loop counts the same.

// RUN: gcc -g -O1 -c %s -o %t && loopsmith loops %t | FileCheck %s
// CHECK: Array access efficiency is 88%; 75% of the array accesses are consecutive.
// CHECK-NEXT: The compiler options score is 33%: add -O3 -march=native.

// RUN: gcc -g -O2 -march=haswell -c %s -o %t
// RUN: loopsmith loops --format json %t | FileCheck %s --check-prefix=GOOD
// GOOD: "array_access_efficiency":0.875000,"unit_stride_share":0.750000,"options_score":1.000000,"flags_to_add":[]}

// RUN: gcc -O2 -c %s -o %t
// RUN: loopsmith loops --format json %t | FileCheck %s --check-prefix=BARE
// BARE: "options_score":null,"flags_to_add":["-g"]}

void twice(long n, double *a) {
  for (long i = 0; i < n; i++)
    a[i] *= 2;
}

void column(long n, double *a, const double *b, long width) {
  for (long i = 0; i < n; i++)
    a[i] = b[i * width];
}

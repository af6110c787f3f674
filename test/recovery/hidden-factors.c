// Where the bound does not show the factor plainly, it is right or unknown.

// DEFINE: %{list} = loopsmith loops --cpu skylake --format json %t \
// DEFINE:   | %fields role source_iterations | grep role=main

// GCC unrolls its vector loops again, and does their leftovers first.
// RUN: gcc -g -O3 -ffast-math -funroll-loops -c %s -o %t
// RUN: %{list} | FileCheck %s --match-full-lines --check-prefix=UNROLLED

// A constant bound tells nothing, but the source text may.
// RUN: gcc -g -O3 -mavx2 -DN=1920 -c %s -o %t
// RUN: %{list} | FileCheck %s --match-full-lines --check-prefix=FIXED -DSCALE=4
// RUN: clang -g -O2 -fno-unroll-loops -DN=1920 -c %s -o %t
// RUN: %{list} | FileCheck %s --match-full-lines --check-prefix=FIXED -DSCALE=2
// RUN: gcc -O3 -mavx2 -DN=1920 -c %s -o %t
// RUN: %{list} | FileCheck %s --match-full-lines --check-prefix=FIXED -DSCALE=null

#ifndef N
#define N count
#endif

struct point {
  double x, y, z;
};

// UNROLLED: scale role=main source_iterations=16
// FIXED: scale role=main source_iterations=[[SCALE]]
void scale(double *restrict y, const double *x, int count) {
  for (int i = 0; i < N; i++)
    y[i] += 3 * x[i];
}

// UNROLLED: move role=main source_iterations=8
// FIXED: move role=main source_iterations=null
void move(struct point *points, int count) {
  for (int i = 0; i < N; i++) {
    points[i].x += 1;
    points[i].y += 2;
    points[i].z += 3;
  }
}

// The step of 2 is the source's own.
// UNROLLED: by_two role=main source_iterations=null
// FIXED: by_two role=main source_iterations=null
void by_two(double *restrict y, const double *x, int count) {
  for (int i = 0; i < N; i += 2) {
    y[i] = 3 * x[i];
    y[i + 1] = 3 * x[i + 1];
  }
}

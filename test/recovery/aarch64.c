// AArch64 loops are read on any host.

// DEFINE: %{show} = %fields role source_iterations vectorization_ratio \
// DEFINE:   flops_per_iteration instruction_sets strides unknown_because

// RUN: %arm -g -O2 -fno-vectorize -shared -fPIC %s -o %t
// RUN: %list %t | %{show} | FileCheck %s --check-prefix=SCALAR
// SCALAR: axpy role=main source_iterations=1 vectorization_ratio=0 flops_per_iteration=2 instruction_sets=[] strides=0/2/0/0/0 unknown_because=null
// SCALAR: pick {{.*}} strides=0/1/1/1/1 unknown_because=null

// A post-indexed store's address does not wait for its data.
// RUN: %list %t | %fields model.recurrence | FileCheck %s --check-prefix=CHAIN
// CHAIN: axpy recurrence=1{{$}}

// RUN: %arm -g -O2 -shared -fPIC %s -o %t
// RUN: %list %t | %{show} | FileCheck %s --check-prefix=NEON
// NEON-DAG: axpy role=main source_iterations=4 vectorization_ratio=1 flops_per_iteration=8 instruction_sets=[NEON] strides=0/2/0/0/0 unknown_because=null
// NEON-DAG: axpy role=tail source_iterations=1

// RUN: %arm -g -O2 -mcpu=a64fx -fno-unroll-loops -shared -fPIC %s -o %t
// RUN: %list %t --cpu a64fx | %{show} | FileCheck %s --check-prefix=SVE
// SVE: axpy role=main source_iterations=8 vectorization_ratio=1 flops_per_iteration=16 instruction_sets=[SVE] strides=0/2/0/0/0 unknown_because=null

void axpy(double *restrict y, const double *restrict x, double a, long n) {
  for (long i = 0; i < n; i++)
    y[i] += a * x[i];
}

void pick(float *restrict out, const float *table, const int *index,
          const float *column, long width, long n) {
  for (long i = 0; i < n; i++)
    out[3 * i] = table[index[i]] + column[i * width];
}

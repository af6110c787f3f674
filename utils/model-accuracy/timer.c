// Usage: timer SECONDS < lines of "LIBRARY FUNCTION"
// Prints the core cycles per source iteration of each function's loop.
//
// The difference between two trip counts removes the cost of the call. Rounds
// go over all functions in turn and each keeps its fastest, so a busy stretch
// of the machine harms none in particular.

#include <dlfcn.h>
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { Few = 256, Many = 768, Room = 2048, MaxKernels = 4096, Calls = 24 };

// The scalar goes in both kinds of register, since its type varies.
typedef void Kernel(long, void *, void *, void *, void *, const int *, long,
                    double);

static _Alignas(4096) double arrays[4][Room];
static _Alignas(4096) int indices[Room];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double secondsPerCycle(void) {
  enum { Repeats = 2000, Adds = 100 };
  long value = 1;
  double start = now();
  for (int i = 0; i < Repeats; i++)
    __asm__ volatile(".rept 100; add %0, %0; .endr" : "+r"(value));
  return (now() - start) / (Repeats * Adds);
}

static double secondsPerCall(Kernel *kernel, long trips) {
  // Read as floats, both halves of this double are normal numbers too.
  const double value = 0x1.000003f812345p0;
  for (int i = 0; i < 4 * Room; i++)
    arrays[i / Room][i % Room] = value;
  double start = 0;
  for (int call = -Calls / 2; call < Calls; call++) {
    if (call == 0)
      start = now();
    kernel(trips, arrays[0], arrays[1], arrays[2], arrays[3], indices, 3,
           value);
    _mm_lfence(); // One call must not overlap the next.
  }
  return (now() - start) / Calls;
}

static void keepLeast(double *least, double value) {
  if (*least == 0 || value < *least)
    *least = value;
}

int main(int count, char **words) {
  static Kernel *kernels[MaxKernels];
  static double few[MaxKernels];
  static double many[MaxKernels];
  char library[4096];
  char name[256];
  int total = 0;
  while (total < MaxKernels && scanf("%4095s %255s", library, name) == 2) {
    void *handle = dlopen(library, RTLD_NOW);
    kernels[total] = handle ? (Kernel *)dlsym(handle, name) : NULL;
    if (!kernels[total++]) {
      fprintf(stderr, "timer: %s\n", dlerror());
      return 1;
    }
  }
  for (int i = 0; i < Room; i++)
    indices[i] = (i * 37 + 11) % 512;
  _mm_setcsr(_mm_getcsr() | 0x8040); // Denormals are zero.

  double cycle = 0;
  double end = now() + (count > 1 ? strtod(words[1], NULL) : 10);
  while (now() < end) {
    keepLeast(&cycle, secondsPerCycle());
    for (int i = 0; i < total; i++) {
      keepLeast(&few[i], secondsPerCall(kernels[i], Few));
      keepLeast(&many[i], secondsPerCall(kernels[i], Many));
    }
  }
  for (int i = 0; i < total; i++)
    printf("%f\n", (many[i] - few[i]) / cycle / (Many - Few));
  return 0;
}

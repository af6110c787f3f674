// Kernels of known nature. Usage: kernels NAME ELEMENTS TOTAL
// It runs one of them, or all, on so many elements until it has done TOTAL.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { Stride = 9 };

struct arrays {
  double *y, *x;
  int *index;
  long n;
};

#define KERNEL __attribute__((noinline)) void

KERNEL polynomial(double *restrict y, const double *restrict x, long n) {
  for (long i = 0; i < n; i++) {
    double v = x[i], p = 0.1 * v + 0.2;
    p = ((((p * v + 0.3) * v + 0.4) * v + 0.5) * v + 0.6) * v + 0.7;
    y[i] = ((((p * v + 0.8) * v + 0.9) * v + 1.1) * v + 1.2) * v + 1.3;
  }
}

KERNEL stream(double *restrict y, const double *restrict x, long n) {
  for (long i = 0; i < n; i++)
    y[i] = 0.5 * y[i] + x[i];
}

KERNEL strided(double *restrict y, const double *restrict x, long n) {
  for (long i = 0; i < n; i++)
    y[i] = 0.5 * y[i] + x[i * Stride];
}

KERNEL indirect(double *restrict y, const double *restrict x,
                const int *restrict index, long n) {
  for (long i = 0; i < n; i++)
    y[i] = 0.5 * y[i] + x[index[i]];
}

KERNEL divide(double *restrict y, const double *restrict x, long n) {
  for (long i = 0; i < n; i++)
    y[i] = 3 / x[i] + 5 / (x[i] + 1);
}

static void run(const char *name, struct arrays a) {
  if (!strcmp(name, "polynomial"))
    polynomial(a.y, a.x, a.n);
  else if (!strcmp(name, "stream"))
    stream(a.y, a.x, a.n);
  else if (!strcmp(name, "strided"))
    strided(a.y, a.x, a.n);
  else if (!strcmp(name, "indirect"))
    indirect(a.y, a.x, a.index, a.n);
  else
    divide(a.y, a.x, a.n);
}

/// A hash of every bit of the result.
static uint64_t measure(const char *name, long n, long total) {
  long size = strcmp(name, "strided") ? n : n * Stride;
  struct arrays a = {aligned_alloc(64, n * sizeof(double)),
                     aligned_alloc(64, size * sizeof(double)),
                     aligned_alloc(64, n * sizeof(int)), n};
  uint64_t hash = 1;
  for (long i = 0; i < size; i++)
    a.x[i] = 1 + (double)(i % 97) / 128;
  for (long i = 0; i < n; i++) {
    hash = hash * 6364136223846793005 + 1;
    a.y[i] = 1;
    a.index[i] = (int)((hash >> 33) % n);
  }
  for (long done = 0; done < total; done += n)
    run(name, a);
  for (long i = 0; i < n; i++) {
    union {
      double value;
      uint64_t bits;
    } element = {a.y[i]};
    hash = hash * 31 + element.bits;
  }
  free(a.y);
  free(a.x);
  free(a.index);
  return hash;
}

int main(int count, char **words) {
  const char *names[] = {"polynomial", "stream", "strided", "indirect",
                         "divide"};
  for (int i = 0; i < 5 && count == 4; i++) {
    if (strcmp(words[1], "all") != 0 && strcmp(words[1], names[i]) != 0)
      continue;
    uint64_t hash = 0;
#pragma omp parallel reduction(+ : hash)
    hash += measure(names[i], strtol(words[2], NULL, 10),
                    strtol(words[3], NULL, 10));
    printf("%s %lx\n", names[i], hash);
  }
  return 0;
}

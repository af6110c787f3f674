// Times a plain matrix product, as Loopsmith rewrites it, against the BLAS
// library's in the same run. Prints the median of its share of the library's
// speed, with the least and the greatest.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

void dgemm_(const char *, const char *, int *, int *, int *, double *, double *,
            int *, double *, int *, double *, double *, int *);

enum { Rounds = 15 };

__attribute__((noinline)) static void multiply(int n, const double *a,
                                               const double *b, double *c) {
#pragma loopsmith tile_product
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) -
         (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1000;
  size_t count = (size_t)n * (size_t)n;
  double *a = calloc(3 * count, sizeof *a), one = 1, shares[Rounds], best = 1e9;
  if (!a)
    return 1;
  double *b = a + count, *c = b + count;
  for (size_t at = 0; at < 2 * count; at++)
    a[at] = (double)(at % 97) / 97;
  for (int round = 0; round < Rounds; round++) {
    double start = now();
    dgemm_("N", "N", &n, &n, &n, &one, b, &n, a, &n, &one, c, &n);
    double middle = now();
    multiply(n, a, b, c);
    shares[round] = (middle - start) / (now() - middle);
    best = middle - start < best ? middle - start : best;
  }
  qsort(shares, Rounds, sizeof *shares, compare);
  printf("n = %d: %.2f (%.2f to %.2f) of the library's %.0f GFLOP/s\n", n,
         shares[Rounds / 2], shares[0], shares[Rounds - 1],
         2e-9 * (double)count * n / best);
  free(a);
}

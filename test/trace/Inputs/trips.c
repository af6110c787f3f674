// Kernels with one loop each. The program prints, for each, what a trace must
// find: its name, instances, and the least, most and total trips.

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { MaxLength = 1024, Rounds = 40000 };

struct tally {
  long instances, min, max, total;
};

static void note(struct tally *tally, long trips) {
#pragma omp critical
  {
    if (!tally->instances++ || trips < tally->min)
      tally->min = trips;
    if (trips > tally->max)
      tally->max = trips;
    tally->total += trips;
  }
}

static void print(const char *name, const struct tally *tally) {
  printf("trips %s %ld %ld %ld %ld\n", name, tally->instances, tally->min,
         tally->max, tally->total);
}

// Compilers vectorize and unroll this one.
__attribute__((noinline)) void scale(double *restrict y,
                                     const double *restrict x, int n) {
  for (int i = 0; i < n; i++) {
    y[i] = 0.5 * y[i] + x[i];
  }
}

// Its length depends on the data, and its body branches.
__attribute__((noinline)) long collatz(unsigned long value) {
  long steps = 0;
  while (value != 1) {
    if (value % 2)
      value = 3 * value + 1;
    else
      value /= 2;
    steps++;
  }
  return steps;
}

// It has two exits, and returns the number of elements that it added.
__attribute__((noinline)) int accumulate(const double *x, int n, double limit,
                                         double *sums) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    sum += x[i];
    sums[i] = sum;
    if (sum > limit)
      return i + 1;
  }
  return n;
}

// It calls into the C library.
__attribute__((noinline)) unsigned shuffle(unsigned seed, int n) {
  unsigned hash = 0;
  for (int i = 0; i < n; i++) {
    hash = (hash * 31 + (unsigned)rand_r(&seed)) % (unsigned)(INT_MAX - n);
  }
  return hash;
}

int main(void) {
  struct tally scaled = {0}, walked = {0}, added = {0}, shuffled = {0};
  static double x[MaxLength];
  for (int i = 0; i < MaxLength; i++)
    x[i] = 1 + i % 7;
  unsigned long checksum = 0;
#pragma omp parallel for reduction(+ : checksum)
  for (int round = 0; round < Rounds; round++) {
    double y[MaxLength] = {0};
    int n = 128 * (1 + round % 8);
    for (int repeat = 0; repeat < 4; repeat++) {
      scale(y, x, n);
      note(&scaled, n);
    }
    checksum += (unsigned long)y[round % 128];
    note(&walked, collatz(round + 2));
    note(&added, accumulate(x, n, round % 3000, y));
    checksum += shuffle(round, n / 8);
    note(&shuffled, n / 8);
  }
  print("scale", &scaled);
  print("collatz", &walked);
  print("accumulate", &added);
  print("shuffle", &shuffled);
  printf("checksum %lu\n", checksum);
  return 0;
}

// The threads' partial sums lie in one cache line.

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 100000, MOST_THREADS = 4096 };
double a[SIZE], b[SIZE], parts[MOST_THREADS];

void work(int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (a[i] > b[i])
      parts[omp_get_thread_num()] += a[i];
  b[SIZE / 3] = parts[0] > 1e9;
}

int main(int argc, char **argv) {
  int steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
  for (int i = 0; i < SIZE; i++)
    a[i] = i % 17, b[i] = i % 5;
  for (int step = 0; step < steps; step++)
    work(SIZE);
  printf("%a %a\n", a[SIZE / 2], b[SIZE / 3]);
}

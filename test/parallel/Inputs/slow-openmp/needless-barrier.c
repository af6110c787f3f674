// The threads wait for each other between two loops that share nothing.
// One has its long iterations at the end, and the other at the start.

#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 400 };
double a[SIZE], b[SIZE];

void work(int n) {
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < i; j++)
        a[i] = a[i] / 2 + j;
#pragma omp for schedule(static)
    for (int i = 0; i < n; i++)
      for (int j = i; j < n; j++)
        b[i] = b[i] / 2 + j;
  }
}

int main(int argc, char **argv) {
  int steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
  for (int i = 0; i < SIZE; i++)
    a[i] = i % 17, b[i] = i % 5;
  for (int step = 0; step < steps; step++)
    work(SIZE);
  printf("%a %a\n", a[SIZE / 2], b[SIZE / 3]);
}

// Each step of a time loop starts threads anew.

#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 16000 };
double a[SIZE], b[SIZE];

void work(int n) {
  for (int step = 0; step < 100; step++) {
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      b[i] = (a[i - 1] + a[i + 1]) / 2;
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
      a[i] = (b[i - 1] + b[i + 1]) / 2;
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

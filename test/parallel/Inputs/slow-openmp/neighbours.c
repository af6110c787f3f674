// Four short loops in a row each start their own threads.

#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 16000 };
double a[SIZE], b[SIZE];

void work(int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] = a[i] / 2 + b[i];
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    b[i] = b[i] / 2 + 1;
#pragma omp parallel for
  for (int i = 1; i < n; i++)
    a[i] = a[i] / 2 + b[i - 1];
#pragma omp parallel for
  for (int i = 0; i < n - 1; i++)
    b[i] = b[i] / 2 + a[i + 1] / 4;
}

int main(int argc, char **argv) {
  int steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
  for (int i = 0; i < SIZE; i++)
    a[i] = i % 17, b[i] = i % 5;
  for (int step = 0; step < steps; step++)
    work(SIZE);
  printf("%a %a\n", a[SIZE / 2], b[SIZE / 3]);
}

// Threads start for a loop of fifty additions.

#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 50 };
double a[SIZE], b[SIZE];

void work(int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    a[i] += b[i];
}

int main(int argc, char **argv) {
  int steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
  for (int i = 0; i < SIZE; i++)
    a[i] = i % 17, b[i] = i % 5;
  for (int step = 0; step < steps; step++)
    work(SIZE);
  printf("%a %a\n", a[SIZE / 2], b[SIZE / 3]);
}

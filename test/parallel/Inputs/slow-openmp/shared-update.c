// All threads count in one variable.

#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 100000 };
double a[SIZE], b[SIZE];

void work(int n) {
  long count = 0;
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    if (a[i] > b[i]) {
#pragma omp atomic
      count += i;
    }
  a[SIZE / 2] += count;
}

int main(int argc, char **argv) {
  int steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
  for (int i = 0; i < SIZE; i++)
    a[i] = i % 17, b[i] = i % 5;
  for (int step = 0; step < steps; step++)
    work(SIZE);
  printf("%a %a\n", a[SIZE / 2], b[SIZE / 3]);
}

// One thread fills the array that all threads work on.

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int n = 1000000, steps = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
  double *a = malloc(n * sizeof *a);
  for (int i = 0; i < n; i++)
    a[i] = i;
  for (int step = 0; step < steps; step++) {
#pragma omp parallel for schedule(static)
    for (int i = 0; i < n; i++)
      a[i] = a[i] / 2 + step;
  }
  printf("%a\n", a[n / 2]);
  free(a);
}

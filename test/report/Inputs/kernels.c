// A loop that can be vectorized, and a callee that can be inlined.

#include <stdio.h>

enum { size = 1024 };
float first[size], second[size];

__attribute__((noinline)) void scale(void) {
  for (int i = 0; i < size; i++)
    first[i] = first[i] * 0.5F + second[i];
}

static void damp(void) {
  for (int i = 1; i < size; i += 4)
    second[i] = second[i - 1] / (first[i] + 2);
}

int main(void) {
  for (int step = 0; step < 200000; step++) {
    scale();
    damp();
  }
  printf("%g\n", first[1]);
  return 0;
}

// Usage: planted SIZE [COUNTER-FILE]
//
// It has a parallel part, a serial one, and with a file to count its runs in, one that
// is slow in every other run.

#include <stdio.h>
#include <stdlib.h>

#define STEP(state)                                                            \
  __asm__ volatile("imul %0, %0\n imul %0, %0\n imul %0, %0" : "+r"(state))

__attribute__((noinline)) static void shared(long trips) {
#pragma omp parallel for
  for (long i = 0; i < trips; i++)
    for (long j = 0, state = i; j < 1000; j++)
      STEP(state);
}

__attribute__((noinline)) static void alone(long trips) {
  for (long i = 0, state = 1; i < trips; i++)
    STEP(state);
}

__attribute__((noinline)) static void moody(long trips) {
  for (long i = 0, state = 3; i < trips; i++)
    STEP(state);
}

int main(int count, char **arguments) {
  long size = strtol(arguments[1], NULL, 10);
  shared(size * 2000);
  alone(size * 1000000);
  FILE *counter = count > 2 ? fopen(arguments[2], "a") : NULL;
  if (!counter)
    return 0;
  fputc('.', counter);
  moody(size * (ftell(counter) % 2 ? 100000 : 10000000));
  return fclose(counter);
}

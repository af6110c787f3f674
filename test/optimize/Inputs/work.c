/* A program whose hot loop can be specialized. The environment chooses what it
   prints, and how a build with a rewritten loop misbehaves. A rewrite shows in
   the line numbers below the loop. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_LINE = __LINE__ };

__attribute__((noinline)) unsigned churn(unsigned divisor, long count) {
  unsigned state = 1;
  for (long i = 0; i < count; i++)
    state = state / divisor + (unsigned)i * 2654435761U;
  return state;
}

enum { REWRITTEN = __LINE__ - FIRST_LINE != 9 };

static int is(const char *variable, const char *value) {
  const char *actual = getenv(variable);
  return actual && strcmp(actual, value) == 0;
}

int main(int argc, char **argv) {
  const clock_t start = clock();
  volatile unsigned result =
      churn(argc > 1 ? strtoul(argv[1], NULL, 10) : 1, 20000000);
  if (REWRITTEN && is("FAULT", "crash"))
    abort();
  while (REWRITTEN && is("FAULT", "hang"))
    pause();
  result += REWRITTEN && is("FAULT", "wrong");

  if (is("FAULT", "fuse")) {
    volatile double tenth = 0.1, product = tenth * 10;
    printf("rest %.15e\n", 1e-9 + (REWRITTEN ? tenth * 10 - 1 : product - 1));
  }
#ifdef _OPENMP
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  threads++;
  result += REWRITTEN && is("FAULT", "race") && threads > 1;
#endif
  if (!REWRITTEN &&
      (is("FAULT", "fuse") || is("FAULT", "race") || is("FAULT", "none")))
    usleep(400000);
  if (is("PRINT", "file")) {
    FILE *file = fopen("result.txt", "w");
    if (!file || fprintf(file, "%u\n", result) < 0 || fclose(file) != 0)
      return 1;
  } else if (is("PRINT", "banner")) {
    puts("finished");
  } else if (!is("PRINT", "time")) {
    printf("result %u\n", result);
  }
  printf("took %.5f s\n", (double)(clock() - start) / CLOCKS_PER_SEC);
  return 0;
}

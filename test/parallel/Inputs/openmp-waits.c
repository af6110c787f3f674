#include "plant.h"

static void imbalance(int planted) {
  for (int round = 0; round < ROUNDS; round++) {
    planted_line = __LINE__ + 1;
#pragma omp parallel for schedule(static) num_threads(2)
    for (int i = 0; i < 2; i++)
      work(i == 1 || !planted ? STEP + DELAY : STEP);
  }
  tell(ROUNDS * DELAY);
}

// Regions with no work are all overhead.
static void overhead(int planted) {
  double start = now();
  for (int i = 0; i < (planted ? 500000 : ROUNDS); i++) {
    planted_line = __LINE__ + 1;
#pragma omp parallel num_threads(2)
    if (!planted)
      work(DELAY);
  }
  tell(now() - start);
}

// The twin's threads come to the lock in turn.
static void lock_wait(int planted) {
  for (int round = 0; round < ROUNDS; round++) {
    planted_line = __LINE__ + 1;
#pragma omp parallel for schedule(static) num_threads(2)
    for (int i = 0; i < 2; i++) {
      work(planted ? 0 : i * DELAY);
#pragma omp critical
      work(DELAY);
      work(planted ? 0 : (1 - i) * DELAY);
    }
  }
  tell(ROUNDS * DELAY);
}

int main(int argc, char **argv) {
  int planted = is(argv[argc - 1], "planted");
  if (is(argv[1], "openmp-imbalance"))
    imbalance(planted);
  else if (is(argv[1], "openmp-overhead"))
    overhead(planted);
  else
    lock_wait(planted);
}

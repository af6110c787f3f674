#include "plant.h"

#include <shmem.h>

enum { LENGTH = 1 << 16 };
static double mine[LENGTH], theirs[LENGTH];

int main(int argc, char **argv) {
  int planted = is(argv[argc - 1], "planted");
  shmem_init();
  int self = shmem_my_pe();
  double lost = 0;
  for (int round = 0; round < ROUNDS; round++) {
    if (is(argv[1], "pgas-imbalance")) {
      work(self == 1 || !planted ? STEP + DELAY : STEP);
      PLANT(shmem_barrier_all());
      lost += DELAY;
      continue;
    }
    work(DELAY);
    double start = now();
    if (self == 0 && planted)
      for (int i = 0; i < LENGTH; i++)
        PLANT(shmem_double_p(&theirs[i], mine[i], 1));
    else if (!planted)
      shmem_double_put(theirs, mine, LENGTH, 1 - self);
    lost += now() - start;
  }
  if (self == 0)
    tell(lost);
  shmem_finalize();
}

// Heat on a ring, split between MPI ranks. The sun stands over other ranks at
// each step, and their cells then cost more.

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 20000 };

static double heat[CELLS + 2], next[CELLS + 2];

static void step(int left, int right, int rays) {
#pragma loopsmith overlap
  MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[CELLS + 1], 1,
               MPI_DOUBLE, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&heat[CELLS], 1, MPI_DOUBLE, right, 1, &heat[0], 1, MPI_DOUBLE,
               left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 1; i <= CELLS; i++) {
    double gain = 0;
    for (int ray = 1; ray <= rays; ray++)
      gain += exp(-heat[i] * ray) / rays;
    next[i] = heat[i] + 0.01 * gain;
  }
  for (int i = 1; i <= CELLS; i++)
    next[i] += 0.25 * (heat[i - 1] - 2 * heat[i] + heat[i + 1]);
  for (int i = 1; i <= CELLS; i++)
    heat[i] = next[i];
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 400;

  for (int i = 1; i <= CELLS; i++)
    heat[i] = (i * (rank + 3) % 17) / 17.0;
  for (long now = 0; now < steps; now++)
    step((rank + ranks - 1) % ranks, (rank + 1) % ranks,
         (now + rank) % 2 ? 32 : 2);

  double own = 0, total = 0;
  for (int i = 1; i <= CELLS; i++)
    own += heat[i] * (i % 7 + rank);
  MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    printf("weighted heat %.17g\n", total);
  MPI_Finalize();
  return 0;
}

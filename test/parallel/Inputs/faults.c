// Two ranks compute, and then rank 1 ends in the way that is asked for.

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

unsigned long spin(long trips);

static void save_state(int signal) {
  (void)signal;
  (void)!write(1, "checkpoint\n", 11);
  _exit(7);
}

int main(int argc, char **argv) {
  const char *ending = argc > 1 ? argv[1] : "";
  int rank = 0, size = 0, word = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (!strcmp(ending, "read") && rank == 0)
    word = getchar();
  spin(200000000);
  MPI_Bcast(&word, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (!strcmp(ending, "hang")) {
    signal(SIGTERM, save_state);
    MPI_Barrier(MPI_COMM_WORLD);
    fclose(fopen("ready", "w"));
    for (;;)
      pause();
  }
  if (rank == 1 && !strcmp(ending, "crash"))
    raise(SIGSEGV);
  if (rank == 1 && !strcmp(ending, "abort"))
    MPI_Abort(MPI_COMM_WORLD, 5);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == size - 1)
    printf("%d ranks, word %d\n", size, word);
  MPI_Finalize();
  return rank == 1 && !strcmp(ending, "status") ? 3 : 0;
}

// Legal but unusual calls, on two ranks.

#include <mpi.h>
#include <string.h>

enum { Bytes = 1 << 20, Rounds = 3 };
static char data[Bytes], room[Rounds * (Bytes + MPI_BSEND_OVERHEAD)];

// Open MPI replaces a request whose last message is still in the buffer.
static void restart_buffered_send(int rank) {
  MPI_Request request;
  MPI_Buffer_attach(room, sizeof room);
  MPI_Bsend_init(data, Bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
  for (int round = 0; rank == 0 && round < Rounds; ++round) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int round = 0; rank == 1 && round < Rounds; ++round)
    MPI_Recv(data, Bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void probe_with_dirty_status(int rank) {
  MPI_Message message;
  MPI_Status status;
  memset(&status, 0xff, sizeof status);
  if (rank == 0) {
    MPI_Send(data, 5, MPI_CHAR, 1, 1, MPI_COMM_WORLD);
    return;
  }
  MPI_Mprobe(0, 1, MPI_COMM_WORLD, &message, &status);
  MPI_Mrecv(data, 5, MPI_CHAR, &message, &status);
}

static void put_to_nobody(int rank) {
  MPI_Win window;
  char *base;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void *)&base, &window);
  MPI_Win_fence(0, window);
  MPI_Put(data, 8, MPI_CHAR, rank ? MPI_PROC_NULL : 1, 0, 8, MPI_CHAR, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

static void swap_with_large_counts(int rank) {
#if MPI_VERSION >= 4
  MPI_Sendrecv_replace_c(data, 7, MPI_CHAR, 1 - rank, 2, 1 - rank, 2,
                         MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#endif
  (void)rank;
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  restart_buffered_send(rank);
  probe_with_dirty_status(rank);
  put_to_nobody(rank);
  swap_with_large_counts(rank);
  MPI_Finalize();
}

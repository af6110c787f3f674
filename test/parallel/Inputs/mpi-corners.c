// Legal but unusual calls, on two ranks.

#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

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

static void gather_in_place(void) {
  int counts[] = {10, 11}, places[] = {0, 10};
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data, counts, places,
                 MPI_CHAR, MPI_COMM_WORLD);
}

static void read_past_the_end(void) {
  MPI_File file;
  MPI_File_open(MPI_COMM_SELF, "six-bytes", MPI_MODE_RDONLY, MPI_INFO_NULL,
                &file);
  MPI_File_read(file, data, Bytes, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void copy_in_opposite_orders(int rank) {
  MPI_Comm originals[2], copies[2];
  MPI_Request requests[2];
  for (int i = 0; i < 2; ++i)
    MPI_Comm_dup(MPI_COMM_WORLD, &originals[i]);
  for (int i = 0; i < 2; ++i)
    MPI_Comm_idup(originals[i ^ rank], &copies[i ^ rank], &requests[i]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Sendrecv_replace(data, 1, MPI_CHAR, 1 - rank, 3, 1 - rank, 3, copies[0],
                       MPI_STATUS_IGNORE);
}

static MPI_Comm doomed_group;
static MPI_Datatype doomed_type;

static void *send_doomed(void *unused) {
  MPI_Ssend(data, 1, doomed_type, 1, 4, doomed_group);
  return unused;
}

// The send's handles are freed while it waits for its receive.
static void free_what_is_in_use(int rank) {
  MPI_Comm_dup(MPI_COMM_WORLD, &doomed_group);
  MPI_Type_vector(4, 1, 2, MPI_INT, &doomed_type);
  MPI_Type_commit(&doomed_type);
  MPI_Comm group = doomed_group;
  MPI_Datatype type = doomed_type;
  pthread_t sender;
  if (rank == 1) {
    MPI_Probe(0, 4, group, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(200000);
    MPI_Recv(data, 4, MPI_INT, 0, 4, group, MPI_STATUS_IGNORE);
  } else {
    pthread_create(&sender, NULL, send_doomed, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Type_free(&type);
  MPI_Comm_free(&group);
  if (rank == 0)
    pthread_join(sender, NULL);
}

int main(int argc, char **argv) {
  int rank, level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  restart_buffered_send(rank);
  probe_with_dirty_status(rank);
  put_to_nobody(rank);
  swap_with_large_counts(rank);
  gather_in_place();
  read_past_the_end();
  copy_in_opposite_orders(rank);
  free_what_is_in_use(rank);
  MPI_Finalize();
}

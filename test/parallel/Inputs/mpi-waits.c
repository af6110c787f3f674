// Rank 0 waits for rank 1. Different sources need a third rank.

#include "plant.h"

#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define NONE MPI_STATUS_IGNORE

enum { LARGE = 1 << 15 };
static double data[LARGE], sums[1];
static int rank, planted;

// How often rank 0 has begun to lose time. Rank 1 reads it in shared memory,
// which no trace shows, and so is late even where rank 0 gets little of a core.
static volatile int *losses;

static void await_loss(void) {
  static int seen;
  while (*losses == seen)
    ;
  seen++;
}

// A twin's ranks all do the late rank's work.
static void stagger(void) {
  work(STEP);
  if (planted && rank == 0)
    ++*losses;
  else if (planted)
    await_loss();
  work(rank == 1 || !planted ? DELAY : 0);
}

static void late_sender(void) {
  stagger();
  if (rank == 0)
    PLANT(MPI_Recv(data, 1, MPI_DOUBLE, 1, 0, WORLD, NONE));
  else
    MPI_Send(data, 1, MPI_DOUBLE, 0, 0, WORLD);
}

// The twin takes the early message first, and works before it needs the other.
static void wrong_order(int early) {
  if (rank == early)
    MPI_Send(data, 1, MPI_DOUBLE, 0, 1, WORLD);
  if (rank == 0 && !planted)
    MPI_Recv(data, 1, MPI_DOUBLE, early, 1, WORLD, NONE);
  if (rank < 2)
    late_sender();
  if (rank == 0 && planted)
    MPI_Recv(data, 1, MPI_DOUBLE, early, 1, WORLD, NONE);
}

static void late_receiver(void) {
  stagger();
  if (rank == 0)
    PLANT(MPI_Send(data, LARGE, MPI_DOUBLE, 1, 0, WORLD));
  else
    MPI_Recv(data, LARGE, MPI_DOUBLE, 0, 0, WORLD, NONE);
}

static void detain(int signal) {
  (void)signal;
  ++*losses;
  work(STEP / 2 + DELAY);
}

// Rank 0 comes first, and a signal keeps it in the call after rank 1 has left.
static void linger(void) {
  struct itimerval soon = {{0, 0}, {0, (long)(STEP / 2 * 1e6)}};
  if (rank == 0 && planted)
    setitimer(ITIMER_REAL, &soon, NULL);
  else
    work(STEP);
  if (rank == 1 && planted)
    await_loss();
}

static void collective(const char *rule) {
  if (strstr(rule, "barrier"))
    PLANT(MPI_Barrier(WORLD));
  else if (strstr(rule, "n-to-n"))
    PLANT(MPI_Allreduce(data, sums, 1, MPI_DOUBLE, MPI_SUM, WORLD));
  else if (is(rule, "late-broadcast"))
    PLANT(MPI_Bcast(data, 1, MPI_DOUBLE, 1, WORLD));
  else if (is(rule, "early-reduce"))
    PLANT(MPI_Reduce(data, sums, 1, MPI_DOUBLE, MPI_SUM, 0, WORLD));
}

static void step(const char *rule, MPI_Comm reversed) {
  if (is(rule, "late-sender")) {
    late_sender();
  } else if (strstr(rule, "wrong-order")) {
    wrong_order(strstr(rule, "same") ? 1 : 2);
  } else if (is(rule, "late-receiver")) {
    late_receiver();
  } else if (strstr(rule, "completion")) {
    linger();
    collective(rule);
    work(rank == 1 || !planted ? DELAY : 0);
  } else if (is(rule, "early-scan")) {
    stagger();
    PLANT(MPI_Scan(data, sums, 1, MPI_DOUBLE, MPI_SUM, reversed));
  } else if (is(rule, "wait-at-init") || is(rule, "wait-at-finalize")) {
    work(STEP);
  } else {
    stagger();
    collective(rule);
  }
}

static void share_losses(void) {
  MPI_Win window;
  MPI_Aint size;
  int unit;
  MPI_Win_allocate_shared(sizeof *losses, 1, MPI_INFO_NULL, WORLD,
                          (void *)&losses, &window);
  *losses = 0;
  MPI_Win_shared_query(window, 0, &size, &unit, (void *)&losses);
}

static void work_at(const char *rule, const char *name) {
  if (is(rule, name) && (rank == 1 || !planted))
    work(ROUNDS * DELAY);
}

int main(int argc, char **argv) {
  const char *rule = argv[1], *number = getenv("OMPI_COMM_WORLD_RANK");
  if (!number)
    number = getenv("PMI_RANK");
  rank = number && is(number, "1");
  planted = is(argv[2], "planted");
  signal(SIGALRM, detain);
  work_at(rule, "wait-at-init");
  PLANT(MPI_Init(&argc, &argv));
  MPI_Comm reversed;
  MPI_Comm_rank(WORLD, &rank);
  share_losses();
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  for (int round = 0; round < ROUNDS; round++)
    step(rule, reversed);
  // A third rank leaves its core to the others, until they are about done.
  if (rank == 2)
    usleep(ROUNDS * (STEP + DELAY) * 1e6);
  work_at(rule, "wait-at-finalize");
  int line = planted_line;
  PLANT(MPI_Finalize());
  if (!is(rule, "wait-at-finalize"))
    planted_line = line;
  if (rank == 0)
    tell(ROUNDS * DELAY);
}

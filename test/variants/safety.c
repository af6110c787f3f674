// A variant leaves no trace in the program, or else it is refused.

// DEFINE: %{build} = clang -O1 -I%S/../Inputs %s %S/Inputs/hazards.s -lm -o %t
// RUN: %{build}
// RUN: %S/Inputs/list-variants %t.run --loops 30 -- %t | FileCheck %s

// CHECK: aliased: 1 threads ran dl1, fes, ref
// CHECK: aliased: no copy, as the loop may store to memory that its path or
// CHECK: apart: 1 threads ran copy, dl1, fes, ls,
// CHECK: atomic: none, as the loop has an atomic, string or system instruction
// CHECK: calling: none, as every iteration calls a function that is neither
// CHECK: counter_in_memory: 1 threads ran copy, dl1, fes, ls,
// CHECK: every_other: 2 threads ran copy, dl1, fes, ls,
// CHECK: faulting: 1 threads ran copy, fes, ls,
// CHECK: faulting: no dl1, as it faulted on the values that it made up
// CHECK: overflowing: 1 threads ran copy, dl1, fes, fp, ls,
// CHECK: steered: none, as the loop's path or addresses depend on what it
// CHECK: waiting: none, as the loop waits for another thread
// CHECK: with_callee: 1 threads ran copy, dl1, fes, fp, ls,

// RUN: %{build} -static
// RUN: %S/Inputs/list-variants %t.run -- %t | FileCheck %s --check-prefix STATIC
// STATIC: apart: none, as the program is linked statically

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { Length = 1024, Rounds = 20000 };

typedef long hazard(long *cells, const long *other, long trips);
hazard aliased, apart, atomic, calling, counter_in_memory, every_other,
    faulting, overflowing, steered, with_callee;
void waiting(const volatile long *flag);

static long cells[2 * Length + 1], other[Length + 1];
static volatile long flag;

static void run(hazard *loop, const long *second) {
  unsigned long hash = 0;
  for (int i = 0; i <= Length; i++)
    cells[i] = other[i] = i * 7 % Length;
  for (int round = 0; round < Rounds; round++)
    hash = hash * 31 + loop(cells, second, Length) + cells[round % Length];
  printf("%lx, errno %d\n", hash, errno);
}

static void *share(void *first) {
  for (int round = 0; round < 2 * Rounds; round++)
    every_other(first, other, Length);
  usleep(50000);
  flag = 1;
  return NULL;
}

// The program raises the signal itself, outside the C library.
// NOLINTNEXTLINE(bugprone-signal-handler)
static void on_signal(int number) { printf("own handler %d\n", number); }

int main(void) {
  signal(SIGFPE, on_signal);
  run(aliased, cells);
  hazard *const loops[] = {apart,    atomic, calling, counter_in_memory,
                           faulting, steered};
  for (unsigned i = 0; i < sizeof loops / sizeof *loops; i++)
    run(loops[i], other);
  raise(SIGFPE);
  errno = 0;
  run(with_callee, other);

  feclearexcept(FE_ALL_EXCEPT);
  feenableexcept(FE_OVERFLOW | FE_INVALID);
  run(overflowing, other);
  printf("flags %x, traps %x\n", fetestexcept(FE_ALL_EXCEPT), fegetexcept());

  pthread_t thread;
  pthread_create(&thread, NULL, share, cells + 1);
  for (int round = 0; round < 2 * Rounds; round++)
    every_other(cells, other, Length);
  waiting(&flag);
  pthread_join(thread, NULL);
  unsigned long hash = 0;
  for (int i = 0; i < 2 * Length; i++)
    hash = hash * 31 + cells[i];
  printf("%lx\n", hash);
  return 0;
}

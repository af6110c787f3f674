// Counts are exact across threads, fork, and processes that skip exit handlers.

// RUN: clang -g -O1 %s %S/../Inputs/spin.c -pthread -o %t
// RUN: loopsmith analyze --force --depth trace -o %t.run -- %t
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s
// CHECK: spin: 1800000 instances, 50 to 50 trips, 90000000 in all

// A launcher's processes add up.
// RUN: loopsmith analyze --force --depth trace -o %t.run \
// RUN:   --launcher "sh -c '\$0 & \$0; wait'" -- %t
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s --check-prefix=TWICE
// TWICE: spin: 3600000 instances, 50 to 50 trips, 180000000 in all

// A process without the probes would make the count too low.
// RUN: loopsmith analyze --force --depth trace -o %t.run -- \
// RUN:   sh -c '%t; env -i %t'
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s --check-prefix=MISSED
// MISSED: spin: the loop also ran without its probes, as in a process that was
// MISSED-SAME: started without LD_PRELOAD

// RUN: clang -g -O1 %s %S/../Inputs/spin.c -pthread -static -o %t
// RUN: loopsmith analyze --force --depth trace -o %t.run -- %t
// RUN: %S/Inputs/list-trips %t.run | FileCheck %s

#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

unsigned long spin(long trips);

static void *work(void *unused) {
  for (int round = 0; round < 200000; round++)
    spin(50);
  return unused;
}

int main(void) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, work, NULL);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  work(NULL);
  // The raw system call runs no fork handler.
  if (fork() == 0 || syscall(SYS_fork) == 0 || fork() == 0) {
    work(NULL);
    _exit(0);
  }
  work(NULL);
  while (wait(NULL) > 0)
    ;
  return 0;
}

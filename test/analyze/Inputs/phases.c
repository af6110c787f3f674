// Fills 64 MiB of new memory, sleeps, and computes in a loop that calls pow().
// With an argument it computes in two threads until it gets SIGTERM.

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static _Thread_local double values[4000];

__attribute__((noinline)) void step(void) {
  for (int i = 0; i < 4000; i++)
    values[i] = pow(values[i] + 1.5, 0.3);
}

static void *forever(void *unused) {
  (void)unused;
  for (;;)
    step();
}

static void clean_up(int number) {
  (void)number;
  _exit(write(1, "cleaned up\n", 11));
}

int main(int count, char **arguments) {
  (void)arguments;
  char *volatile memory = malloc(64 << 20);
  memset(memory, 1, 64 << 20);
  if (count > 1) {
    pthread_t other;
    signal(SIGTERM, clean_up);
    pthread_create(&other, NULL, forever, NULL);
    puts("started");
    fflush(stdout);
    forever(NULL);
  }
  usleep(400000);
  while (clock() < CLOCKS_PER_SEC * 0.6)
    for (int i = 0; i < 100; i++)
      step();
}

// For programs that lose a known time in one line. They are run as
// `PROGRAM RULE planted`, or as `PROGRAM RULE twin` to lose none, and print the
// line and the seconds.

#ifndef PLANT_H
#define PLANT_H

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 20 };
static const double DELAY = 0.025, STEP = 0.01;
static int planted_line;

#define PLANT(call) (planted_line = __LINE__, call)

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static inline void work(double seconds) {
  double end = now() + seconds;
  while (now() < end)
    for (volatile int i = 0; i < 1000; i++)
      ;
}

static inline int is(const char *word, const char *name) {
  return strcmp(word, name) == 0;
}

static inline void tell(double seconds) {
  printf("planted %d %f\n", planted_line, seconds);
}

#endif

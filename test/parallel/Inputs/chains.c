// Reaches `spin` through a chain of calls, in the way that is asked for.

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

unsigned long spin(long trips);

enum { TRIPS = 300000000, PAGES = 20000 };
static volatile unsigned long sink;

static inline __attribute__((always_inline)) void inlined(void) {
  sink = spin(TRIPS);
}

static __attribute__((noinline)) void *middle(void *unused) {
  inlined();
  return unused;
}

// The second library is likely to get the addresses of the first.
static void visit(const char *path) {
  void *library = dlopen(path, RTLD_NOW);
  sink = ((unsigned long (*)(long))dlsym(library, "spin"))(TRIPS);
  dlclose(library);
}

static __attribute__((noinline)) void touch(void) {
  volatile char *memory = calloc(PAGES, 4096);
  for (long page = 0; page < PAGES; page++)
    memory[page * 4096] = 1;
}

int main(int argc, char **argv) {
  const char *way = argc > 1 ? argv[1] : "";
  pthread_t thread;
  if (!strcmp(way, "open")) {
    visit("./first.so");
    visit("./second.so");
  } else if (!strcmp(way, "exec")) {
    if (!fork())
      execl(argv[0], argv[0], (char *)NULL);
    wait(NULL);
  } else if (!strcmp(way, "join")) {
    middle(NULL);
    pthread_create(&thread, NULL, middle, NULL);
    pthread_join(thread, NULL);
  } else {
    if (!strcmp(way, "touch"))
      touch();
    middle(NULL);
  }
  return 0;
}

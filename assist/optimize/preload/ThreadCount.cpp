// Preloaded into a run that checks a patch with several threads. It sets their
// number from LOOPSMITH_THREADS, since a script between us and the program may
// set OMP_NUM_THREADS itself.

#include <cstdlib>
#include <dlfcn.h>

static void callIfLoaded(const char *Name, int Value) {
  if (void *Found = dlsym(RTLD_DEFAULT, Name))
    reinterpret_cast<void (*)(int)>(Found)(Value);
}

__attribute__((constructor)) static void setThreadCount() {
  const char *Count = getenv("LOOPSMITH_THREADS");
  if (!Count)
    return;
  callIfLoaded("omp_set_dynamic", 0);
  callIfLoaded("omp_set_num_threads", strtol(Count, nullptr, 10));
}

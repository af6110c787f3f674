#include "assist/runtime/Threads.h"

#include "assist/runtime/Channel.h"

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <dirent.h>
#include <dlfcn.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace loopsmith::race {

/// A barrier spins for so long before it sleeps. A thread that blocks signals
/// is waited for so long.
constexpr double SpinSeconds = 20e-6, PauseSeconds = 0.005;

TeamPlace teamPlace() {
  auto Find = [](const char *Name) {
    return reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, Name));
  };
  static const auto Thread = Find("omp_get_thread_num"),
                    Size = Find("omp_get_num_threads"),
                    Levels = Find("omp_get_active_level");
  if (!Thread || !Size || !Levels)
    return {};
  int Threads = Size();
  return {Thread(), Threads, Levels() > (Threads > 1)};
}

static void sleepWhile(std::atomic<int> &Word, int Value) {
  while (Word == Value)
    syscall(SYS_futex, &Word, FUTEX_WAIT_PRIVATE, Value, nullptr);
}

static void wakeAll(std::atomic<int> &Word) {
  syscall(SYS_futex, &Word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void Barrier::wait(int Threads) {
  int Own = Generation;
  if (++Arrived == Threads) {
    Arrived = 0;
    ++Generation;
    return wakeAll(Generation);
  }
  for (double Start = now(); Generation == Own && now() - Start < SpinSeconds;)
    ;
  sleepWhile(Generation, Own);
}

static std::atomic<int> IsPaused, Held;

static void hold(int) {
  int Saved = errno;
  ++Held;
  sleepWhile(IsPaused, 1);
  errno = Saved;
}

void pauseOtherThreads() {
  const int Signal = SIGRTMAX - 3;
  struct sigaction Handling = {};
  Handling.sa_handler = hold;
  Handling.sa_flags = SA_RESTART;
  sigaction(Signal, &Handling, nullptr);
  // A paused thread may hold the allocator's lock, so the folder is opened
  // before the first signal.
  static DIR *Tasks = opendir("/proc/self/task");
  if (!Tasks)
    return;
  rewinddir(Tasks);
  IsPaused = 1;
  Held = 0;
  int Asked = 0;
  while (const dirent *Entry = readdir(Tasks))
    if (long Id = strtol(Entry->d_name, nullptr, 10); Id > 0 && Id != gettid())
      Asked += syscall(SYS_tgkill, getpid(), Id, Signal) == 0;
  for (double Start = now(); Held < Asked && now() - Start < PauseSeconds;)
    sched_yield();
}

void resumeOtherThreads() {
  if (IsPaused.exchange(0))
    wakeAll(IsPaused);
}

} // namespace loopsmith::race

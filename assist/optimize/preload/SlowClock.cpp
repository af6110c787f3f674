// Preloaded into one baseline run, to make every clock run 17 times slower. The
// program then prints the timings of a much faster version of itself. That
// shows which of its numbers are timings, even those rounded so coarsely that
// ordinary runs agree on them. A deadline computed from a slow clock is never
// too late, so no wait gets longer.

#include <cstdint>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <unistd.h>

constexpr int64_t Slowdown = 17, Billion = 1'000'000'000;
constexpr clockid_t ClockCount = CLOCK_TAI + 1;

static int64_t realTime(clockid_t Clock) {
  timespec Now = {};
  if (syscall(SYS_clock_gettime, Clock, &Now) != 0)
    return -1;
  return Now.tv_sec * Billion + Now.tv_nsec;
}

static int64_t slowTime(clockid_t Clock) {
  static int64_t Origins[ClockCount];
  int64_t Now = realTime(Clock);
  if (Now < 0)
    return Now;
  if (Clock < 0 || Clock >= ClockCount || Clock == CLOCK_PROCESS_CPUTIME_ID ||
      Clock == CLOCK_THREAD_CPUTIME_ID)
    return Now / Slowdown;
  int64_t Origin = 0;
  if (__atomic_compare_exchange_n(&Origins[Clock], &Origin, Now, false,
                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return Now;
  return Origin + (Now - Origin) / Slowdown;
}

/// The libraries of Intel's networks, which MPI loads wherever they are
/// installed, measure the CPU's counter against the clock until the two agree.
static bool needsRealTime(void *Caller) {
  static thread_local void *LastOther;
  Dl_info Place = {};
  if (Caller != LastOther && dladdr(Caller, &Place) && Place.dli_fname &&
      (strstr(Place.dli_fname, "/libpsm") ||
       strstr(Place.dli_fname, "/libinfinipath")))
    return true;
  LastOther = Caller;
  return false;
}

static timeval asTimeval(int64_t Nanoseconds) {
  return {Nanoseconds / Billion, Nanoseconds % Billion / 1000};
}

static timeval slowed(timeval Time) {
  return asTimeval((Time.tv_sec * Billion + Time.tv_usec * 1000) / Slowdown);
}

// NOLINTBEGIN(readability-identifier-naming): the C library's names.
extern "C" {

int clock_gettime(clockid_t Clock, timespec *Result) noexcept {
  int64_t Now = slowTime(Clock);
  if (Now < 0)
    return -1;
  *Result = {Now / Billion, Now % Billion};
  return 0;
}

int gettimeofday(timeval *Result, void * /*Zone*/) noexcept {
  auto *Read = needsRealTime(__builtin_return_address(0)) ? realTime : slowTime;
  *Result = asTimeval(Read(CLOCK_REALTIME));
  return 0;
}

time_t time(time_t *Result) noexcept {
  time_t Now = slowTime(CLOCK_REALTIME) / Billion;
  if (Result)
    *Result = Now;
  return Now;
}

clock_t clock() noexcept {
  return slowTime(CLOCK_PROCESS_CPUTIME_ID) / (Billion / CLOCKS_PER_SEC);
}

clock_t times(tms *Result) noexcept {
  syscall(SYS_times, Result);
  if (Result)
    *Result = {Result->tms_utime / Slowdown, Result->tms_stime / Slowdown,
               Result->tms_cutime / Slowdown, Result->tms_cstime / Slowdown};
  return slowTime(CLOCK_MONOTONIC) / (Billion / sysconf(_SC_CLK_TCK));
}

int getrusage(int Who, rusage *Result) noexcept {
  if (syscall(SYS_getrusage, Who, Result) != 0)
    return -1;
  Result->ru_utime = slowed(Result->ru_utime);
  Result->ru_stime = slowed(Result->ru_stime);
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)

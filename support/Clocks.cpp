#include "support/Clocks.h"

#include <chrono>
#include <ctime>

namespace loopsmith {

std::string currentDate() {
  char Date[32] = {};
  std::time_t Now = std::time(nullptr);
  std::strftime(Date, sizeof Date, "%FT%TZ", std::gmtime(&Now));
  return Date;
}

double monotonicSeconds() {
  auto Now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(Now).count();
}

double threadCpuSeconds() {
  timespec Time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Time);
  return Time.tv_sec + Time.tv_nsec / 1e9;
}

} // namespace loopsmith

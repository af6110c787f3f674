// System calls without the C library, which a probe may interrupt and a static
// program may lack. They leave errno alone. The registers are those of
// https://gitlab.com/x86-psABIs/x86-64-ABI, "Linux Conventions".

#ifndef LOOPSMITH_POSTLINK_RUNTIME_SYSTEM_H
#define LOOPSMITH_POSTLINK_RUNTIME_SYSTEM_H

#include <csignal>
#include <cstdint>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

namespace loopsmith::runtime {

template <typename T> long asWord(T *Pointer) {
  return reinterpret_cast<long>(Pointer);
}
inline long asWord(long Number) { return Number; }

/// A failure is a negative errno.
template <typename... Types> long systemCall(long Number, Types... Arguments) {
  long Words[6] = {asWord(Arguments)...};
  asm volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
               : "+a"(Number)
               : "D"(Words[0]), "S"(Words[1]), "d"(Words[2]), "g"(Words[3]),
                 "g"(Words[4]), "g"(Words[5])
               : "rcx", "r8", "r9", "r10", "r11", "memory");
  return Number;
}

/// A file, shared, or else zeroed memory. Null on failure.
inline char *mapMemory(uint64_t Size, long File = -1) {
  long Address = systemCall(
      SYS_mmap, 0, Size, PROT_READ | PROT_WRITE,
      File < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED, File,
      0);
  return Address < 0 ? nullptr : reinterpret_cast<char *>(Address);
}

/// Returns the mask from before.
inline uint64_t maskSignals(int How, uint64_t Signals) {
  uint64_t Before = 0;
  systemCall(SYS_rt_sigprocmask, How, &Signals, &Before, sizeof Signals);
  return Before;
}

/// Of this thread, so far.
inline uint64_t countPageFaults() {
  rusage Usage = {};
  systemCall(SYS_getrusage, RUSAGE_THREAD, &Usage);
  return Usage.ru_minflt + Usage.ru_majflt;
}

inline uint64_t readTicks() {
  uint32_t Low = 0, High = 0;
  asm volatile("lfence; rdtsc; lfence" : "=a"(Low), "=d"(High)::"memory");
  return uint64_t(High) << 32 | Low;
}

} // namespace loopsmith::runtime

#endif

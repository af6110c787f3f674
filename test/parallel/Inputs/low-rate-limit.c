// When preloaded, shows the file `limit` as kernel.perf_event_max_sample_rate.

#include <linux/fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, int mode) {
  if (!strcmp(path, "/proc/sys/kernel/perf_event_max_sample_rate"))
    path = "limit";
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

// Each access opens its file anew, which is what makes a network file system
// show one node's writes to another.

#include "assist/runtime/Channel.h"

#include <climits>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace loopsmith::race {

constexpr double PollSeconds = 0.02;

static double secondsOn(clockid_t Clock) {
  timespec Time = {};
  clock_gettime(Clock, &Time);
  return Time.tv_sec + Time.tv_nsec / 1e9;
}

double now() { return secondsOn(CLOCK_MONOTONIC); }

/// \p Name in this library's folder.
static void locate(const char *Name, char (&Path)[PATH_MAX]) {
  Dl_info Own = {};
  dladdr(reinterpret_cast<void *>(&locate), &Own);
  const char *Slash = Own.dli_fname ? strrchr(Own.dli_fname, '/') : nullptr;
  snprintf(Path, PATH_MAX, "%.*s/%s", Slash ? int(Slash - Own.dli_fname) : 0,
           Slash ? Own.dli_fname : "", Name);
}

bool readPlan(Plan &Into) {
  static char Path[PATH_MAX];
  if (!*Path)
    locate(PlanFile, Path);
  int File = ::open(Path, O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return false;
  if (Plan New; read(File, &New, sizeof New) == sizeof New)
    Into = New;
  close(File);
  return true;
}

Channel *Channel::open() {
  Plan First;
  if (!readPlan(First))
    return nullptr;
  char Host[HOST_NAME_MAX + 1] = {}, Stem[PATH_MAX];
  gethostname(Host, HOST_NAME_MAX);
  locate((Host + ("-" + std::to_string(getpid()))).c_str(), Stem);
  int File = ::open((Stem + std::string(StatusEnding)).c_str(),
                    O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (File < 0)
    return nullptr;
  void *Page = ftruncate(File, sizeof(Status)) != 0
                   ? MAP_FAILED
                   : mmap(nullptr, sizeof(Status), PROT_READ | PROT_WRITE,
                          MAP_SHARED, File, 0);
  close(File);
  if (Page == MAP_FAILED)
    return nullptr;
  auto *Made = new Channel;
  Made->Current = First;
  Made->Shown = static_cast<Status *>(Page);
  Made->LogPath = Stem + std::string(LogEnding);
  Made->ClockToEpoch = secondsOn(CLOCK_REALTIME) - now();
  return Made;
}

void Channel::add(Record New) {
  New.Time = now() + ClockToEpoch;
  Waiting[Count++] = New;
  if (Count == Capacity)
    flush();
}

void Channel::flush() {
  if (!Count)
    return;
  int File =
      ::open(LogPath.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (File >= 0) {
    [[maybe_unused]] ssize_t Written =
        write(File, Waiting, Count * sizeof(Record));
    close(File);
  }
  Count = 0;
}

void Channel::poll(double Now) {
  if (Now - LastPoll < PollSeconds)
    return;
  LastPoll = Now;
  flush();
  if (!readPlan(Current))
    _exit(0);
}

} // namespace loopsmith::race

// An inherited event can be mapped only if it is bound to one CPU, so there is
// one event and one ring buffer for each CPU. Record layouts are those of
// perf_event_open(2).

#include "postlink/sample/PerfEvents.h"

#include "support/Files.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace loopsmith {

/// Half of what a user may lock for each CPU, so that two runs fit at once.
constexpr size_t PreferredRingBytes = size_t(256) * 1024;

std::string explainPerfFailure(int Errno, std::optional<int> Paranoid) {
  std::string Message = "cannot sample the program: perf_event_open failed (" +
                        llvm::sys::StrError(Errno) + ")";
  if (Errno == EMFILE)
    return Message + "; raise the limit of open files with 'ulimit -n'";
  if (Errno != EACCES && Errno != EPERM && Errno != ENOSYS)
    return Message;
  if (!Paranoid)
    return Message + "; this kernel has no kernel.perf_event_paranoid, so use "
                     "one built with CONFIG_PERF_EVENTS";
  Message += llvm::formatv("; kernel.perf_event_paranoid is {0}", *Paranoid);
  if (*Paranoid > 2)
    return Message + " and must be at most 2: run 'sudo sysctl "
                     "kernel.perf_event_paranoid=2'";
  return Message + ", which allows it, so a sandbox forbids the call: start "
                   "the container with '--cap-add PERFMON' or allow "
                   "perf_event_open in its seccomp profile";
}

static std::optional<int> readParanoidLevel() {
  auto Text = llvm::expectedToOptional(
      readFile("/proc/sys/kernel/perf_event_paranoid"));
  int Level = 0;
  if (!Text || StringRef(*Text).trim().getAsInteger(10, Level))
    return std::nullopt;
  return Level;
}

static perf_event_attr taskClock(double Rate) {
  perf_event_attr Event = {};
  Event.size = sizeof Event;
  Event.type = PERF_TYPE_SOFTWARE;
  Event.config = PERF_COUNT_SW_TASK_CLOCK;
  Event.sample_period = static_cast<uint64_t>(1e9 / Rate);
  Event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  Event.disabled = Event.enable_on_exec = Event.inherit = 1;
  Event.exclude_kernel = Event.exclude_hv = 1;
  Event.mmap = Event.comm = Event.comm_exec = Event.task = 1;
  Event.sample_id_all = Event.use_clockid = 1;
  Event.clockid = CLOCK_MONOTONIC;
  return Event;
}

Error PerfEvents::attach(int Process, double Rate) {
  perf_event_attr Event = taskClock(Rate);
  for (long Cpu = 0, End = sysconf(_SC_NPROCESSORS_CONF); Cpu < End; ++Cpu) {
    int Descriptor = syscall(SYS_perf_event_open, &Event, Process, Cpu, -1,
                             PERF_FLAG_FD_CLOEXEC);
    if (Descriptor >= 0)
      Rings.push_back({Descriptor, nullptr});
    else if (int Errno = errno; Errno != ENODEV) // The CPU is offline.
      return failure(explainPerfFailure(Errno, readParanoidLevel()));
  }
  size_t Page = getpagesize();
  for (size_t Bytes = PreferredRingBytes; Bytes >= Page; Bytes /= 2)
    if (mapRings(Page + Bytes))
      return Error::success();
  return failure("cannot sample the program: no locked memory is left for "
                 "the sample buffers; raise 'ulimit -l' or "
                 "kernel.perf_event_mlock_kb");
}

bool PerfEvents::mapRings(size_t Bytes) {
  MappedBytes = Bytes;
  for (Ring &Ring : Rings) {
    void *Memory = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                        Ring.Descriptor, 0);
    if (Memory == MAP_FAILED) {
      unmapRings();
      return false;
    }
    Ring.Memory = static_cast<char *>(Memory);
  }
  return true;
}

void PerfEvents::unmapRings() {
  for (Ring &Ring : Rings)
    if (Ring.Memory)
      munmap(std::exchange(Ring.Memory, nullptr), MappedBytes);
}

PerfEvents::~PerfEvents() {
  unmapRings();
  for (const Ring &Ring : Rings)
    close(Ring.Descriptor);
}

template <typename T> static T take(StringRef &Bytes) {
  T Value;
  std::memcpy(&Value, Bytes.bytes_begin(), sizeof Value);
  Bytes = Bytes.drop_front(sizeof Value);
  return Value;
}

static std::optional<TaskEvent> decode(StringRef Record) {
  TaskEvent Event;
  // With our sample_type, every record ends with its time.
  StringRef Tail = Record.take_back(sizeof Event.Time);
  Event.Time = take<uint64_t>(Tail);
  auto Header = take<perf_event_header>(Record);
  switch (Header.type) {
  case PERF_RECORD_SAMPLE:
    Event.Address = take<uint64_t>(Record);
    Event.Process = take<int>(Record);
    Event.Thread = take<int>(Record);
    return Event;
  case PERF_RECORD_MMAP:
    Event.Kind = TaskEvent::Map;
    Event.Process = take<int>(Record);
    Event.Thread = take<int>(Record);
    Event.Address = take<uint64_t>(Record);
    Event.Size = take<uint64_t>(Record);
    Event.Offset = take<uint64_t>(Record);
    Event.Name = Record.split('\0').first;
    return Event;
  case PERF_RECORD_COMM:
    if (!(Header.misc & PERF_RECORD_MISC_COMM_EXEC))
      return std::nullopt;
    Event.Kind = TaskEvent::Exec;
    Event.Process = take<int>(Record);
    Event.Thread = take<int>(Record);
    Event.Name = Record.split('\0').first;
    return Event;
  case PERF_RECORD_FORK:
    Event.Kind = TaskEvent::Fork;
    Event.Process = take<int>(Record);
    Event.Parent = take<int>(Record);
    if (Event.Process == Event.Parent) // A new thread.
      return std::nullopt;
    return Event;
  case PERF_RECORD_LOST:
    Event.Kind = TaskEvent::Lost;
    Record = Record.drop_front(8); // The event's id.
    Event.Size = take<uint64_t>(Record);
    return Event;
  default:
    return std::nullopt;
  }
}

void PerfEvents::drain(llvm::function_ref<void(TaskEvent)> Receive) {
  for (const Ring &Ring : Rings) {
    auto *Control = reinterpret_cast<perf_event_mmap_page *>(Ring.Memory);
    StringRef Data(Ring.Memory + Control->data_offset, Control->data_size);
    uint64_t Head = __atomic_load_n(&Control->data_head, __ATOMIC_ACQUIRE);
    uint64_t Size = Head - Control->data_tail;
    // Records wrap around the ring's end, so they are read from a copy.
    std::string Copy =
        Data.substr(Control->data_tail % Data.size(), Size).str();
    Copy += Data.take_front(Size - Copy.size());
    __atomic_store_n(&Control->data_tail, Head, __ATOMIC_RELEASE);
    for (StringRef Rest = Copy; !Rest.empty();) {
      StringRef Peek = Rest;
      size_t Length = take<perf_event_header>(Peek).size;
      if (std::optional<TaskEvent> Event = decode(Rest.take_front(Length)))
        Receive(std::move(*Event));
      Rest = Rest.drop_front(Length);
    }
  }
}

} // namespace loopsmith

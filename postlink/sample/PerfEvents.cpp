// An inherited event can be mapped only if it is bound to one CPU, so each CPU
// has its own events, and one ring buffer for them. Record layouts are those of
// perf_event_open(2).
//
// A copy of the stack is a thousand times the size of a plain sample. So two
// clocks share the sample rate, and only the slower one takes stacks. An
// inherited event's rate is fixed, so two more make up what a rate that is
// to be lowered has on top.

#include "postlink/sample/PerfEvents.h"

#include "postlink/agent/ChannelFormat.h"
#include "support/Clocks.h"
#include "support/Files.h"
#include "support/Process.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <cstring>
#include <perfmon/pfmlib_perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace loopsmith {

/// A user may lock half a megabyte for each CPU, and `ulimit -l` on top.
constexpr size_t PreferredRingBytes = size_t(1024) * 1024,
                 SmallRingBytes = size_t(32) * 1024;
/// Stacks come with this share of the samples, as long as each thread, and all
/// together, stay under the rate that one collector unwinds without being felt.
constexpr double StackShare = 0.25, MostStacksPerThread = 200,
                 MostStacksPerSecond = 2000;
/// For events other than time.
constexpr uint64_t EventSamplesPerSecond = 499;
/// The registers that a sample holds, by DWARF's numbers, in the kernel's
/// order.
constexpr unsigned SampledRegisters[] = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                         8, 9, 10, 11, 12, 13, 14, 15};
constexpr uint64_t RegisterMask = 0xff01ff;

std::string explainPerfFailure(int Errno, std::optional<int> Paranoid) {
  std::string Message =
      "perf_event_open failed (" + llvm::sys::StrError(Errno) + ")";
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

static std::optional<int> readSetting(StringRef Name) {
  auto Text = llvm::expectedToOptional(readFile("/proc/sys/kernel/" + Name));
  int Value = 0;
  if (!Text || StringRef(*Text).trim().getAsInteger(10, Value))
    return std::nullopt;
  return Value;
}

static std::optional<int> readParanoidLevel() {
  return readSetting("perf_event_paranoid");
}

double unthrottledRate(double Wanted) {
  // The limit is enforced tick by tick, where a steady clock has its peaks.
  int Limit = readSetting("perf_event_max_sample_rate").value_or(0);
  return Limit > 0 ? std::min(Wanted, std::ceil(Limit / 2.0)) : Wanted;
}

/// Records carry the host's time, even in a time namespace.
static int64_t readClockShift() {
  std::string Text =
      llvm::expectedToOptional(readFile("/proc/self/timens_offsets"))
          .value_or("");
  StringRef Rest = StringRef(Text).split("monotonic").second.ltrim();
  int64_t Seconds = 0, Nanoseconds = 0;
  if (!Rest.consumeInteger(10, Seconds))
    Rest.ltrim().split('\n').first.getAsInteger(10, Nanoseconds);
  return Seconds * 1'000'000'000 + Nanoseconds;
}

/// Sets what all our events have in common.
static void follow(perf_event_attr &Event) {
  Event.size = sizeof Event;
  Event.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
                       PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  Event.disabled = Event.enable_on_exec = Event.inherit = 1;
  Event.exclude_kernel = Event.exclude_hv = 1;
  Event.sample_id_all = Event.use_clockid = 1;
  Event.clockid = CLOCK_MONOTONIC;
}

static perf_event_attr taskClock(double Rate) {
  perf_event_attr Event = {};
  Event.type = PERF_TYPE_SOFTWARE;
  Event.config = PERF_COUNT_SW_TASK_CLOCK;
  Event.sample_period = static_cast<uint64_t>(1e9 / Rate);
  follow(Event);
  return Event;
}

static int openEvent(perf_event_attr &Event, int Process, int Cpu) {
  return syscall(SYS_perf_event_open, &Event, Process, Cpu, -1,
                 PERF_FLAG_FD_CLOEXEC);
}

static Expected<perf_event_attr> namedEvent(const std::string &Name) {
  perf_event_attr Event = {};
  pfm_perf_encode_arg_t Request = {};
  Request.attr = &Event;
  Request.size = sizeof Request;
  int Result = pfm_initialize();
  if (Result == PFM_SUCCESS)
    Result = pfm_get_os_event_encoding(Name.c_str(), PFM_PLM3,
                                       PFM_OS_PERF_EVENT, &Request);
  if (Result != PFM_SUCCESS)
    return failure("there is no event '" + Name + "' on this machine (" +
                   pfm_strerror(Result) +
                   "); use a name such as 'cycles', 'cache-misses' or "
                   "'page-faults', or one of libpfm4's for this CPU");
  // The kernel's own events come in bursts, which a set rate would smear.
  Event.freq = Event.type != PERF_TYPE_SOFTWARE;
  uint64_t Rate = unthrottledRate(EventSamplesPerSecond);
  Event.sample_period = Event.freq ? Rate
                        : Event.config <= PERF_COUNT_SW_TASK_CLOCK
                            ? 1'000'000'000 / Rate
                            : 16;
  Event.sample_type = Event.freq ? PERF_SAMPLE_PERIOD : 0;
  follow(Event);
  return Event;
}

static Error refuseEvent(const std::string &Name, int Errno) {
  return failure("the event '" + Name + "' cannot be sampled: " +
                 (Errno == ENOENT || Errno == EOPNOTSUPP
                      ? "this machine has no counter for it"
                      : explainPerfFailure(Errno, readParanoidLevel())));
}

Error checkPerf() {
  perf_event_attr Event = taskClock(1);
  int Descriptor = openEvent(Event, 0, -1);
  if (int Errno = errno; Descriptor < 0)
    return failure(explainPerfFailure(Errno, readParanoidLevel()));
  close(Descriptor);
  return Error::success();
}

/// Samples this thread, and times the gaps that they leave in a busy loop.
double measureSampleCost() {
  double Rate = unthrottledRate(5000);
  constexpr size_t Samples = 12;
  perf_event_attr Event = taskClock(Rate);
  Event.disabled = Event.inherit = 0;
  int Descriptor = openEvent(Event, 0, -1);
  if (Descriptor < 0)
    return 0;
  std::array<double, Samples / 2> Longest = {};
  for (double Last = monotonicSeconds(), End = Last + Samples / Rate;
       Last < End;) {
    double Now = monotonicSeconds(), &Shortest = *llvm::min_element(Longest);
    Shortest = std::max(Shortest, Now - std::exchange(Last, Now));
  }
  close(Descriptor);
  return *llvm::min_element(Longest);
}

Error checkEvent(const std::string &Name) {
  Expected<perf_event_attr> Event = namedEvent(Name);
  if (!Event)
    return Event.takeError();
  int Descriptor = openEvent(*Event, 0, -1);
  if (Descriptor < 0)
    return refuseEvent(Name, errno);
  close(Descriptor);
  return Error::success();
}

/// An event that owns a ring must outlive the others, and a running thread may
/// end at any moment. So those get an idle event of our own as the owner.
Error PerfEvents::openRings(perf_event_attr &Event) {
  perf_event_attr Idle = taskClock(1);
  Idle.enable_on_exec = Idle.inherit = 0;
  for (int Cpu = 0, End = sysconf(_SC_NPROCESSORS_CONF); Cpu < End; ++Cpu) {
    int Descriptor = Asked.AreRunning ? openEvent(Idle, 0, Cpu)
                                      : openEvent(Event, Asked.Threads[0], Cpu);
    if (Descriptor >= 0)
      Rings.push_back({Cpu, Descriptor, true});
    else if (int Errno = errno; Errno != ENODEV) // The CPU is offline.
      return failure(explainPerfFailure(Errno, readParanoidLevel()));
  }
  return Error::success();
}

static cpu_set_t allowedCpus(ArrayRef<int> Threads) {
  cpu_set_t All, Own;
  CPU_ZERO(&All);
  for (int Thread : Threads)
    if (sched_getaffinity(Thread, sizeof Own, &Own) == 0)
      CPU_OR(&All, &All, &Own);
  if (!CPU_COUNT(&All))
    std::memset(&All, 0xff, sizeof All);
  return All;
}

Error PerfEvents::attach(Order Wanted) {
  Asked = std::move(Wanted);
  ClockShift = readClockShift();
  cpu_set_t Allowed = allowedCpus(Asked.Threads);
#ifndef __x86_64__
  Asked.Stacks = false;
#endif
  auto StacksAt = [&](double Rate) {
    // Two clocks in a ratio of small numbers would sample the same instants.
    return !Asked.Stacks
               ? 0
               : 0.987 * std::min({Rate * StackShare, MostStacksPerThread,
                                   MostStacksPerSecond / CPU_COUNT(&Allowed)});
  };
  double StackRate = StacksAt(Asked.Rate);
  perf_event_attr Event = taskClock(Asked.Rate - StackRate);
  Event.mmap = Event.comm = Event.comm_exec = Event.task = 1;
  if (Error Failed = openRings(Event))
    return Failed;
  for (Ring &Ring : Rings)
    Ring.IsLikely = CPU_ISSET(Ring.Cpu, &Allowed);
  // A ring holds what a fifth of a second brings.
  size_t Bytes = std::min<size_t>(
      llvm::PowerOf2Ceil(Asked.EarlyRate * 16 +
                         StacksAt(Asked.EarlyRate) / 5 * channel::StackBytes +
                         4 * SmallRingBytes),
      PreferredRingBytes);
  for (; !mapRings(Bytes); Bytes /= 2)
    if (Bytes / 2 < SmallRingBytes)
      return failure("no locked memory is left for the sample buffers; raise "
                     "'ulimit -l' or kernel.perf_event_mlock_kb");
  int Errno = Asked.AreRunning ? join(Event, {}) : 0;
  if (!Errno)
    Errno = addClock(StackRate, {/*HasStack=*/true, std::nullopt});
  if (Errno)
    return failure(explainPerfFailure(Errno, readParanoidLevel()));

  size_t First = Joined.size();
  double MoreStacks = StacksAt(Asked.EarlyRate) - StackRate;
  Errno = addClock(Asked.EarlyRate - Asked.Rate - MoreStacks,
                   {false, std::nullopt, 1, /*IsEarly=*/true});
  if (!Errno)
    Errno = addClock(MoreStacks, {true, std::nullopt, 1, /*IsEarly=*/true});
  Early.assign(Joined.begin() + First, Joined.end());
  if (Errno)
    stopEarlyClock();
  return Error::success();
}

int PerfEvents::addClock(double Rate, Source Kind) {
  if (Rate <= 0)
    return 0;
  perf_event_attr Event = taskClock(Rate);
  if (Kind.HasStack) {
    Event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    Event.sample_regs_user = RegisterMask;
    Event.sample_stack_user = channel::StackBytes;
  }
  return join(Event, Kind);
}

void PerfEvents::stopEarlyClock() {
  for (int Descriptor : std::exchange(Early, {}))
    ioctl(Descriptor, PERF_EVENT_IOC_DISABLE, 0);
}

static bool isOnlyInKernel(const perf_event_attr &Event) {
  return Event.exclude_user ||
         (Event.type == PERF_TYPE_SOFTWARE &&
          (Event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
           Event.config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

Error PerfEvents::addEvent(const std::string &Name, unsigned Index) {
  Expected<perf_event_attr> Event = namedEvent(Name);
  if (!Event)
    return Event.takeError();
  if (isOnlyInKernel(*Event))
    return failure("the event '" + Name +
                   "' happens only in the kernel, which is not sampled");
  if (int Errno =
          join(*Event, {false, Index, Event->freq ? 0 : Event->sample_period}))
    return refuseEvent(Name, Errno);
  return Error::success();
}

int PerfEvents::join(perf_event_attr &Event, Source Kind) {
  if (Asked.AreRunning)
    Event.disabled = Event.enable_on_exec = 0;
  for (int Thread : Asked.Threads)
    for (const Ring &Ring : Rings) {
      int Descriptor = openEvent(Event, Thread, Ring.Cpu);
      if (Descriptor < 0 && errno == ESRCH && Asked.AreRunning)
        break;
      if (Descriptor < 0)
        return errno;
      Joined.push_back(Descriptor);
      uint64_t Id = 0;
      if (ioctl(Descriptor, _IOR('$', 7, uint64_t *), &Id) != 0 || // ..._IOC_ID
          ioctl(Descriptor, PERF_EVENT_IOC_SET_OUTPUT, Ring.Descriptor) != 0)
        return errno;
      Sources[Id] = Kind;
    }
  return 0;
}

bool PerfEvents::mapRings(size_t Bytes) {
  for (Ring &Ring : Rings) {
    // The kernel wraps the data around whole pages, which may have 64 KB.
    size_t Page = getpagesize();
    Ring.Bytes = Page + std::max(Page, Ring.IsLikely ? Bytes : SmallRingBytes);
    void *Memory = mmap(nullptr, Ring.Bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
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
      munmap(std::exchange(Ring.Memory, nullptr), Ring.Bytes);
}

PerfEvents::~PerfEvents() {
  for (int Descriptor : Joined)
    close(Descriptor);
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

static std::shared_ptr<StackCopy> takeStack(StringRef Record) {
  if (take<uint64_t>(Record) != PERF_SAMPLE_REGS_ABI_64)
    return nullptr;
  auto Copy = std::make_shared<StackCopy>();
  for (unsigned Register : SampledRegisters)
    Copy->Registers[Register] = take<uint64_t>(Record);
  if (uint64_t Room = take<uint64_t>(Record)) {
    StringRef Filled = Record.drop_front(Room);
    Copy->Bytes = Record.take_front(take<uint64_t>(Filled));
  }
  return Copy;
}

std::optional<TaskEvent> PerfEvents::decode(StringRef Record, int Cpu) const {
  TaskEvent Event;
  // Records other than samples end with their time and id.
  StringRef Tail = Record.take_back(2 * sizeof(uint64_t));
  Event.Time = take<uint64_t>(Tail);
  auto Header = take<perf_event_header>(Record);
  switch (Header.type) {
  case PERF_RECORD_SAMPLE: {
    Source From = Sources.lookup(take<uint64_t>(Record));
    Event.Kind = From.Event ? TaskEvent::Counted : TaskEvent::Sample;
    Event.IsEarly = From.IsEarly;
    Event.Index = From.Event.value_or(Cpu);
    Event.Address = take<uint64_t>(Record);
    Event.Process = take<int>(Record);
    Event.Thread = take<int>(Record);
    Event.Time = take<uint64_t>(Record);
    Event.Size = From.Period ? From.Period : take<uint64_t>(Record);
    if (From.HasStack)
      Event.Stack = takeStack(Record);
    return Event;
  }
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
  case PERF_RECORD_EXIT:
    Event.Kind =
        Header.type == PERF_RECORD_FORK ? TaskEvent::Fork : TaskEvent::Exit;
    Event.Process = take<int>(Record);
    Event.Parent = take<int>(Record);
    Event.Thread = take<int>(Record);
    return Event;
  case PERF_RECORD_LOST:
    Record = Record.drop_front(8); // The event's id.
    [[fallthrough]];
  case PERF_RECORD_LOST_SAMPLES:
    Event.Kind = TaskEvent::Lost;
    Event.Size = take<uint64_t>(Record);
    return Event;
  default:
    return std::nullopt;
  }
}

void PerfEvents::drain(EventSink Receive) {
  for (const Ring &Ring : Rings) {
    auto *Control = reinterpret_cast<perf_event_mmap_page *>(Ring.Memory);
    StringRef Data(Ring.Memory + getpagesize(), Ring.Bytes - getpagesize());
    uint64_t Head = __atomic_load_n(&Control->data_head, __ATOMIC_ACQUIRE);
    for (uint64_t Tail = Control->data_tail; Tail != Head;) {
      StringRef Record = Data.drop_front(Tail % Data.size()), Peek = Record;
      auto Header = take<perf_event_header>(Peek);
      size_t Length = Header.size;
      WasThrottled |= Header.type == PERF_RECORD_THROTTLE;
      std::string Whole;
      if (Length > Record.size()) // It wraps around the ring's end.
        Record = Whole =
            (Record + Data.take_front(Length - Record.size())).str();
      if (auto Event = decode(Record.take_front(Length), Ring.Cpu)) {
        Event->Time += ClockShift;
        Receive(std::move(*Event));
      }
      Tail += Length;
    }
    __atomic_store_n(&Control->data_tail, Head, __ATOMIC_RELEASE);
  }
}

} // namespace loopsmith

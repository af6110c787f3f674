// The files are described in proc(5).

#include "postlink/sample/ThreadWatcher.h"

#include "postlink/sample/RunningProcess.h"
#include "support/Clocks.h"

#include "llvm/ADT/StringExtras.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

namespace loopsmith {

/// Looking takes at most this share of one CPU, and can save up for so long.
constexpr double MostCost = 0.002, SavedUpSeconds = 2;
/// The scheduler's account of a running thread lags by up to a tick.
constexpr double AccountLag = 0.01;

static std::string readSmall(const std::string &Path) {
  char Text[4096];
  int Descriptor = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (Descriptor < 0)
    return "";
  ssize_t Size = read(Descriptor, Text, sizeof Text);
  close(Descriptor);
  return {Text, size_t(std::max<ssize_t>(Size, 0))};
}

static uint64_t numberIn(StringRef Word) {
  uint64_t Number = 0;
  Word.trim().getAsInteger(0, Number);
  return Number;
}

/// Of a thread that is blocked, the kernel tells two registers.
static std::shared_ptr<StackCopy> copyStack(int Thread,
                                            const std::string &Folder) {
  std::string Call = readSmall(Folder + "syscall");
  auto [Front, Counter] = StringRef(Call).rsplit(' ');
  uint64_t Top = numberIn(Front.rsplit(' ').second);
  if (!Top)
    return nullptr;
  auto Copy = std::make_shared<StackCopy>();
  Copy->Registers[FrameState::StackPointer] = Top;
  Copy->Registers[FrameState::ProgramCounter] = numberIn(Counter);
  if (long Number = 0; !Front.split(' ').first.getAsInteger(10, Number))
    Copy->Call = Number;
  Copy->Bytes.resize(channel::StackBytes);
  // A piece is read whole or not at all, and the stack may end in any page.
  constexpr uint64_t Page = 4096;
  llvm::SmallVector<iovec> Pieces;
  for (uint64_t At = Top; At < Top + channel::StackBytes;
       At += Pieces.back().iov_len)
    Pieces.push_back({reinterpret_cast<void *>(At), Page - At % Page});
  iovec Into = {Copy->Bytes.data(), Copy->Bytes.size()};
  Copy->Bytes.resize(std::max<ssize_t>(
      process_vm_readv(Thread, &Into, 1, Pieces.data(), Pieces.size(), 0), 0));
  return Copy;
}

void ThreadWatcher::poll(bool Counting, bool Urgent) {
  for (int Process : Collector.takeNewProcesses())
    Processes[Process].clear();
  double Began = monotonicSeconds(), CpuBefore = threadCpuSeconds();
  if (Began < NextPoll && !Urgent)
    return;
  for (auto It = Processes.begin(); It != Processes.end();) {
    std::map<int, Watched> Ended = std::exchange(It->second, {});
    for (int Thread : listThreads(It->first)) {
      auto Known = Ended.extract(Thread);
      Watched &State = It->second[Thread];
      if (Known)
        State = std::move(Known.mapped());
      look(It->first, Thread, State, Counting);
    }
    PeakMemoryBytes = std::max(PeakMemoryBytes, readPeakMemory(It->first));
    for (auto &[Thread, State] : Ended)
      if (State.OwedSleep > AccountLag)
        paySleep(It->first, Thread, State);
    It = It->second.empty() ? Processes.erase(It) : std::next(It);
  }
  NextPoll = std::max(NextPoll, Began - SavedUpSeconds) +
             (threadCpuSeconds() - CpuBefore) / MostCost;
}

void ThreadWatcher::paySleep(int Process, int Thread, Watched &State) {
  if (State.OwedSleep <= 0)
    return;
  TaskEvent Event;
  Event.Kind = TaskEvent::Sleep;
  Event.Time = State.LastTime * 1e9;
  Event.Process = Process;
  Event.Thread = Thread;
  Event.Size = std::exchange(State.OwedSleep, 0) * 1e9;
  Event.Stack = State.Bed;
  Collector.add(std::move(Event));
}

bool ThreadWatcher::readStatus(const std::string &Folder, Watched &State,
                               SampledThread &Record) const {
  std::string Status = readSmall(Folder + "status");
  auto Field = [&](StringRef Name) {
    return StringRef(Status).split(Name).second.split('\n').first.trim();
  };
  if (StringRef Cpus = Field("\nCpus_allowed_list:"); !Cpus.empty())
    Record.AllowedCpus = Cpus;
  uint64_t Sleeps = numberIn(Field("\nvoluntary_ctxt_switches:"));
  return std::exchange(State.Sleeps, Sleeps) != Sleeps;
}

void ThreadWatcher::look(int Process, int Thread, Watched &State,
                         bool Counting) {
  static const double TicksPerSecond = sysconf(_SC_CLK_TCK);
  std::string Folder = "/proc/" + std::to_string(Process) + "/task/" +
                       std::to_string(Thread) + "/";
  std::string Stat = readSmall(Folder + "stat");
  std::string Scheduled = readSmall(Folder + "schedstat");
  double Now = monotonicSeconds();
  auto [Head, Tail] = StringRef(Stat).rsplit(") ");
  llvm::SmallVector<StringRef, 16> Fields, Times;
  Tail.split(Fields, ' ', 14);
  StringRef(Scheduled).split(Times, ' ');
  if (Fields.size() < 14 || Fields[0] == "Z" || Fields[0] == "X")
    return;
  Accounts New = {numberIn(Fields[12]) / TicksPerSecond, 0, 0,
                  numberIn(Fields[7]) + numberIn(Fields[9]), 0};
  New.Running = New.Kernel + numberIn(Fields[11]) / TicksPerSecond;
  if (Times.size() == 3 && numberIn(Times[2])) {
    New.Running = numberIn(Times[0]) / 1e9;
    New.Queued = numberIn(Times[1]) / 1e9;
    New.Slices = numberIn(Times[2]);
  }

  SampledThread &Record = Collector.thread(Process, Thread);
  if (!State.LastTime) {
    double Latest = Now - New.Running - New.Queued;
    State.LastTime = Record.Start =
        Record.Start ? std::min(Record.Start, Latest) : Latest;
  }
  Accounts Old = std::exchange(State.Last, New);
  double Passed = Now - std::exchange(State.LastTime, Now);
  Record.Name = Head.split('(').second;
  Record.End = std::max(Record.End, Now);
  if (!Counting)
    return;
  Record.KernelSeconds += std::max(New.Kernel - Old.Kernel, 0.0);
  Record.QueuedSeconds += std::max(New.Queued - Old.Queued, 0.0);
  Record.PageFaults +=
      New.PageFaults - std::min(Old.PageFaults, New.PageFaults);
  State.OwedSleep +=
      Passed - (New.Running - Old.Running) - (New.Queued - Old.Queued);

  bool IsAsleep = Fields[0] != "R";
  bool HasMoved = !State.WasAsleep || !New.Slices || New.Slices != Old.Slices;
  State.WasAsleep = IsAsleep;
  if (Now > State.NextStatus) {
    bool HasSlept = readStatus(Folder, State, Record);
    // Time that a hypervisor took is missing from the accounts too.
    if (!HasSlept && !IsAsleep && !State.Bed)
      State.OwedSleep = std::min(State.OwedSleep, 0.0);
    else if (!IsAsleep && !State.Bed && State.OwedSleep > AccountLag)
      paySleep(Process, Thread, State);
    State.NextStatus = Now + 0.1 + (Now - Record.Start) / 4;
  }
  if (IsAsleep && HasMoved)
    if (std::shared_ptr<StackCopy> Bed = copyStack(Thread, Folder))
      State.Bed = std::move(Bed);
  // What is owed when it has just woken, it slept where it was last found.
  if (IsAsleep ||
      (State.Bed && State.OwedSleep > AccountLag && New.Slices != Old.Slices))
    paySleep(Process, Thread, State);
}

} // namespace loopsmith

// A faulty program can overwrite the shared memory, so every count and index
// that is read from it is bounded first.

#include "postlink/sample/AgentChannel.h"

#include "support/Clocks.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"

#include <csignal>
#include <fcntl.h>
#include <random>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace loopsmith {

using namespace channel;

static uint64_t nanoseconds() { return monotonicSeconds() * 1e9; }

std::string traceFile(StringRef Stem, unsigned Number) {
  return (Stem + "-" + Twine(Number) + ".trace").str();
}

static void *mapShared(int Descriptor, size_t Offset, size_t Bytes) {
  void *Memory = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                      Descriptor, Offset);
  return Memory == MAP_FAILED ? nullptr : Memory;
}

static rlim_t fileSizeLimit() {
  rlimit Limit = {};
  getrlimit(RLIMIT_FSIZE, &Limit);
  return Limit.rlim_cur;
}

Expected<std::unique_ptr<AgentChannel>>
AgentChannel::create(uint32_t Interfaces, std::string TraceStem,
                     uint64_t TraceLimit, SampleCollector &Collector,
                     std::string Path) {
  std::unique_ptr<AgentChannel> New(new AgentChannel(Collector));
  New->TraceStem = std::move(TraceStem);
  New->TraceLimit = TraceLimit;
  if (fileSizeLimit() < DirectoryBytes + sizeof(Slot))
    return failure("'ulimit -f' leaves no room for shared memory");
  New->Descriptor =
      Path.empty()
          ? memfd_create("loopsmith", MFD_CLOEXEC)
          : open(Path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  New->Path = Path.empty() ? "/proc/" + std::to_string(getpid()) + "/fd/" +
                                 std::to_string(New->Descriptor)
                           : std::move(Path);
  if (New->Descriptor >= 0 && ftruncate(New->Descriptor, DirectoryBytes) == 0)
    New->Root =
        static_cast<Directory *>(mapShared(New->Descriptor, 0, DirectoryBytes));
  if (!New->Root)
    return failure("no shared memory can be made (" + llvm::sys::StrError() +
                   ")");
  std::random_device Random;
  New->Root->Token = uint64_t(Random()) << 32 | Random() | 1;
  New->Root->Interfaces = Interfaces;
  New->makeRoom();
  return New;
}

void AgentChannel::makeRoom() {
  uint32_t Slots = std::min<uint64_t>(
      MaxProcesses, (fileSizeLimit() - DirectoryBytes) / slotBytes(*Root));
  Root->SlotCount =
      ftruncate(Descriptor, slotOffset(*Root, Slots)) == 0 ? Slots : 0;
}

AgentChannel::~AgentChannel() {
  for (auto &[Index, Each] : Peers)
    munmap(Each.Shared, slotBytes(*Root));
  if (Root)
    munmap(Root, DirectoryBytes);
  if (Descriptor >= 0)
    close(Descriptor);
}

std::string AgentChannel::address() const {
  return std::to_string(Root->Token) + ":" + Path;
}

void AgentChannel::useTimers(double Rate) {
  Root->TimerPeriod = 1e9 / Rate;
  makeRoom();
}

void AgentChannel::startCounting() { Root->CountingSince = nanoseconds(); }

void AgentChannel::takeMaps(Peer &From, const Tick &Lines) {
  TaskEvent Event;
  Event.Time = Lines.Time;
  Event.Process = Event.Thread = From.Process;
  if (From.Program.empty()) {
    Event.Kind = TaskEvent::Exec;
    Event.Name = From.Program =
        StringRef(From.Shared->Program, sizeof Slot::Program).split('\0').first;
    Collector.add(Event);
  }
  Event.Kind = TaskEvent::Map;
  StringRef Text(Lines.Bytes, std::min(Lines.Size, StackBytes));
  for (StringRef Line : llvm::split(Text, '\n')) {
    // begin-end permissions offset device inode path
    llvm::SmallVector<StringRef, 6> Fields;
    Line.split(Fields, ' ', 5);
    auto [Begin, End] = Fields[0].split('-');
    if (Fields.size() < 6 || Begin.getAsInteger(16, Event.Address) ||
        End.getAsInteger(16, Event.Size) ||
        Fields[2].getAsInteger(16, Event.Offset))
      continue;
    Event.Size -= Event.Address;
    Event.Name = Fields[5].trim().empty() ? "//anon" : Fields[5].ltrim();
    Event.Modified = modificationTime(Event.Name);
    Collector.add(Event);
  }
}

void AgentChannel::takeTicks(Peer &From) {
  Slot &Shared = *From.Shared;
  uint32_t Capacity = std::min<uint32_t>(Shared.TickCapacity, MaxTicks);
  for (; Root->TimerPeriod && Capacity; ++Shared.TickTail) {
    const Tick &Next = Shared.Ticks[Shared.TickTail % Capacity];
    if (Next.Ready != Shared.TickTail + 1)
      return;
    if (Next.IsMaps) {
      takeMaps(From, Next);
      continue;
    }
    TaskEvent Event;
    Event.Time = Next.Time;
    Event.Process = From.Process;
    Event.Thread = Next.Thread;
    Event.Index = Next.Cpu;
    Event.Address = Next.Registers[ProgramCounter];
    Event.Size = Next.Weight;
    auto Stack = std::make_shared<StackCopy>();
    llvm::copy(Next.Registers, Stack->Registers.begin());
    Stack->Bytes.assign(Next.Bytes, std::min(Next.Size, StackBytes));
    Event.Stack = std::move(Stack);
    Collector.add(std::move(Event));
  }
}

/// Unless \p IsLast, few events wait for more: a write may go over a network.
void AgentChannel::takeTrace(Peer &From, bool IsLast) {
  Slot &Shared = *From.Shared;
  uint64_t Tail = Shared.TraceTail;
  uint64_t Count = std::min<uint64_t>(Shared.TraceHead - Tail, TraceCapacity);
  From.IsTraceBusy = Count >= TraceCapacity / 16;
  if (!Count || (!IsLast && Count < TraceCapacity / 32))
    return;
  if (!From.Trace)
    From.Trace = TraceCount++;
  int File = -1;
  if (!TracesRemoved && From.TraceBytes < TraceLimit)
    File = open(traceFile(TraceStem, *From.Trace).c_str(),
                O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  uint64_t Written = 0;
  while (File >= 0 && Written < Count) {
    uint64_t At = (Tail + Written) % TraceCapacity;
    uint64_t Piece =
        std::min({Count - Written, TraceCapacity - At,
                  (TraceLimit - From.TraceBytes) / sizeof(TraceEvent)});
    ssize_t Bytes = write(File, &Shared.Trace[At], Piece * sizeof(TraceEvent));
    Written += std::max<ssize_t>(Bytes, 0) / sizeof(TraceEvent);
    From.TraceBytes += Piece * sizeof(TraceEvent);
    if (!Piece || size_t(Bytes) != Piece * sizeof(TraceEvent))
      break;
  }
  if (File >= 0)
    close(File);
  if (Written < Count && !From.IsTraceCut) {
    From.IsTraceCut = true;
    From.TraceBytes = TraceLimit;
    Shared.TraceEnded = Shared.Trace[(Tail + Written) % TraceCapacity].Time;
  }
  Shared.TraceTail = Tail + Count;
}

void AgentChannel::removeTraces() {
  TracesRemoved = true;
  for (unsigned Number = 0; Number < TraceCount; ++Number)
    unlink(traceFile(TraceStem, Number).c_str());
}

bool AgentChannel::poll() {
  for (unsigned Index = 0; Index < MaxProcesses; ++Index) {
    int Owner = Root->Owners[Index].load(std::memory_order_relaxed);
    if (!Owner || Peers.count(Index))
      continue;
    if (void *Memory =
            mapShared(Descriptor, slotOffset(*Root, Index), slotBytes(*Root))) {
      Peers[Index].Process = Owner;
      Peers[Index].Shared = static_cast<Slot *>(Memory);
    }
  }
  bool IsAborting = false;
  std::vector<unsigned> Ended;
  for (auto &[Index, Each] : Peers) {
    if (kill(Each.Process, 0) != 0 && errno == ESRCH)
      Ended.push_back(Index);
    takeTicks(Each);
    takeTrace(Each, /*IsLast=*/false);
    IsAborting |= Each.Shared->AbortSite && !Each.Shared->Saved;
  }
  for (unsigned Index : Ended)
    retire(Index);
  return IsAborting;
}

bool AgentChannel::isBusy() const {
  return Root->TimerPeriod || llvm::any_of(Peers, [](const auto &Each) {
           return Each.second.IsTraceBusy;
         });
}

void AgentChannel::saved() {
  for (auto &[Index, Each] : Peers)
    if (Each.Shared->AbortSite)
      Each.Shared->Saved = true;
}

void AgentChannel::retire(unsigned Index) {
  Peer &Ended = Peers[Index];
  takeTrace(Ended, /*IsLast=*/true);
  Retired.push_back(report(Ended));
  LostTicks += Ended.Shared->LostTicks;
  munmap(Ended.Shared, slotBytes(*Root));
  Peers.erase(Index);
  if (fallocate(Descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                slotOffset(*Root, Index), slotBytes(*Root)) == 0)
    Root->Owners[Index] = 0;
}

static std::string textAt(const Slot &Shared, uint32_t Offset) {
  return StringRef(Shared.Text, MaxTextBytes)
      .substr(Offset)
      .split('\0')
      .first.str();
}

static FileUse useOf(const IoCounters &Sums) {
  return {Sums.Reads,     Sums.Writes,       Sums.OtherCalls, Sums.SmallCalls,
          Sums.BytesRead, Sums.BytesWritten, Sums.Time / 1e9};
}

static RecordedSite readSite(const Slot &Shared, const Site &From,
                             SampleCollector &Collector) {
  RecordedSite To;
  To.Name = textAt(Shared, From.Name);
  std::string Module = textAt(Shared, From.Module);
  To.Place = {Collector.file(Module.empty() ? "[unknown]" : Module,
                             From.ModuleModified),
              From.Offset};
  To.Of = std::min(From.Of, Pgas);
  To.Kind = std::min(From.Kind, SiteKind::Place);
  To.Calls = From.Calls;
  To.SmallCalls = From.SmallCalls;
  if (From.MovesData)
    To.Bytes = From.Bytes;
  To.Seconds = From.Time / 1e9;
  To.Imbalance = From.Imbalance / 1e9;
  To.Overhead = From.Overhead / 1e9;
  To.BarrierWait = From.BarrierWait / 1e9;
  To.LockWait = From.LockWait / 1e9;
  To.TeamSeconds = From.TeamTime / 1e9;
  To.TeamSize = From.TeamSize;
  To.Region = From.Region;
  return To;
}

AgentReport AgentChannel::report(const Peer &From) {
  const Slot &Shared = *From.Shared;
  AgentReport Report;
  Report.Process = From.Process;
  if (int Size = Shared.WorldSize; 0 <= Shared.Rank && Shared.Rank < Size) {
    Report.Rank = Shared.Rank;
    Report.WorldSize = Size;
    Report.JobName = textAt(Shared, Shared.JobName);
  }
  Report.HasOmpt = Shared.HasOmpt;
  Report.HasUnknownMpi = Shared.HasUnknownMpi;
  uint32_t LastSite = std::min<uint32_t>(Shared.SiteCount, MaxSites - 1);
  auto Bounded = [&](uint32_t Site) { return Site <= LastSite ? Site : 0; };
  for (const Site &Each : ArrayRef(Shared.Sites, LastSite + 1)) {
    Report.Sites.push_back(readSite(Shared, Each, Collector));
    Report.Sites.back().Region = Bounded(Report.Sites.back().Region);
  }
  for (const File &Each : ArrayRef(Shared.Files).take_front(Shared.FileCount)) {
    Report.Files.push_back(
        {textAt(Shared, Each.Path), useOf(Each.Own), Bounded(Each.SmallSite)});
    Report.Files.back().Use.add(useOf(Each.Others));
  }
  uint64_t Now = nanoseconds(), Start = Root->CountingSince;
  for (const Thread &Each :
       ArrayRef(Shared.Threads).take_front(Shared.ThreadCount)) {
    auto &Seconds = Report.ThreadSeconds[Each.Id];
    for (unsigned Of = 0; Of < InterfaceCount; ++Of)
      Seconds[Of] += Each.Time[Of] / 1e9;
    uint64_t Since = Each.Since;
    if (!Since || !Start || Since > Now)
      continue;
    double Open = (Now - std::max(Since, Start)) / 1e9;
    Seconds[std::min<Interface>(Each.InsideOf, Pgas)] += Open;
    if (uint32_t Inside = Bounded(Each.InsideSite))
      Report.Unfinished[Inside] += Open;
  }
  Report.AbortSite = Bounded(Shared.AbortSite);
  Report.AbortCode = Shared.AbortCode;
  Report.Trace = From.Trace;
  if (Shared.TraceEnded)
    Report.TraceEnded = Shared.TraceEnded / 1e9;
  return Report;
}

void AgentChannel::addReports(SampledRun &Run) {
  Run.Reports = Retired;
  Run.LostRecords += LostTicks;
  for (auto &[Index, Each] : Peers) {
    takeTrace(Each, /*IsLast=*/true);
    Run.Reports.push_back(report(Each));
    Run.LostRecords += Each.Shared->LostTicks;
  }
  if (TracesRemoved)
    for (AgentReport &Report : Run.Reports)
      Report.Trace.reset();
  if (Root->SkippedThread)
    Run.Warnings.push_back("threads with a stack under " +
                           std::to_string(SmallestTimedStack >> 10) +
                           " KB were not sampled, since a timer's signal "
                           "could overflow it");
  if (Root->Overflowed)
    Run.Warnings.emplace_back("there were too many processes or call sites to "
                              "count the MPI, OpenMP and I/O calls of all");
}

} // namespace loopsmith

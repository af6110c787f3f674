// A thread may map a library on one CPU and be sampled in it on another, whose
// buffer we read first. So events wait for one round and are applied in order
// of time.

#include "postlink/sample/SampleCollector.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith {

template <typename Map> static auto regionAt(Map &Regions, uint64_t Address) {
  auto Next = Regions.upper_bound(Address);
  return Next != Regions.begin() && Address < std::prev(Next)->second.End
             ? std::prev(Next)
             : Regions.end();
}

void SampleCollector::endRound() {
  applyUpTo(SettledTime);
  if (!Pending.empty())
    SettledTime = Pending.back().Time;
}

SampledRun SampleCollector::snapshot() const {
  SampledRun Copy;
  Copy.Files = Run.Files;
  Copy.Frames = Run.Frames;
  Copy.SleepCalls = Run.SleepCalls;
  Copy.LostRecords = Run.LostRecords;
  Copy.Processes = Run.Processes;
  if (Early)
    for (const EarlySample &Each : *Early) {
      SampledThread &Thread = Copy.Processes[Each.Process].Threads[Each.Thread];
      ++Thread.Samples[Each.Place];
      ++Thread.SamplesByCpu[Each.Cpu];
      if (Each.Frame != UnknownCallers)
        ++Thread.Chains[Each.Frame];
    }
  llvm::erase_if(Copy.Processes, [](const SampledProcess &Process) {
    return llvm::all_of(Process.Threads, [](const auto &Thread) {
      return Thread.second.Samples.empty();
    });
  });
  return Copy;
}

SampledRun SampleCollector::finish() {
  applyUpTo(UINT64_MAX);
  return snapshot();
}

void SampleCollector::applyUpTo(uint64_t Time) {
  llvm::stable_sort(Pending, [](const TaskEvent &A, const TaskEvent &B) {
    return A.Time < B.Time;
  });
  auto It = Pending.begin();
  for (; It != Pending.end() && It->Time <= Time; ++It)
    apply(*It);
  Pending.erase(Pending.begin(), It);
}

void SampleCollector::apply(const TaskEvent &Event) {
  switch (Event.Kind) {
  case TaskEvent::Sample:
  case TaskEvent::Counted:
  case TaskEvent::Sleep:
    if (Event.Time >= CountingSince)
      count(process(Event.Process), Event);
    break;
  case TaskEvent::Map:
    map(process(Event.Process), Event);
    break;
  case TaskEvent::Fork:
    if (Event.Process != Event.Parent) {
      Live.erase(Event.Process); // Its id may have been used before.
      const LiveProcess &Parent = process(Event.Parent);
      LiveProcess &Child = process(Event.Process);
      Child.Regions = Parent.Regions;
      Run.Processes[Child.Index].Name = Run.Processes[Parent.Index].Name;
    }
    threadOf(Event);
    break;
  case TaskEvent::Exit:
    threadOf(Event);
    break;
  case TaskEvent::Exec: {
    LiveProcess &Process = process(Event.Process);
    Process.Regions.clear();
    Run.Processes[Process.Index].Name = Event.Name;
    threadOf(Event);
    break;
  }
  case TaskEvent::Lost:
    Run.LostRecords += Event.Size;
    break;
  }
}

/// The kernel reports no unmapping: a new region replaces what it covers.
void SampleCollector::map(LiveProcess &Process, const TaskEvent &Event) {
  std::map<uint64_t, Region> &Regions = Process.Regions;
  uint64_t Start = Event.Address, End = Start + Event.Size;
  for (uint64_t Cut : {Start, End}) {
    auto It = regionAt(Regions, Cut);
    if (It == Regions.end() || It->first == Cut)
      continue;
    Region &Old = It->second;
    Regions[Cut] = {Old.End, Old.Offset + (Cut - It->first), Old.File};
    Old.End = Cut;
  }
  Regions.erase(Regions.lower_bound(Start), Regions.lower_bound(End));
  std::string Path = Event.Name == "//anon" ? "[anonymous]" : Event.Name;
  Regions[Start] = {End, Event.Offset, file(Path, Event.Modified)};
}

std::optional<CodePlace> SampleCollector::placeOf(const LiveProcess &Process,
                                                  uint64_t Address) const {
  auto It = regionAt(Process.Regions, Address);
  if (It == Process.Regions.end())
    return std::nullopt;
  return CodePlace(It->second.File, Address - It->first + It->second.Offset);
}

CallFrames *SampleCollector::framesOf(unsigned Index) {
  auto [It, IsNew] = UnwindTables.try_emplace(Index);
  MappedFile &File = Run.Files[Index];
  if (IsNew && File.Modified == modificationTime(File.Path))
    It->second = CallFrames::open(File.Path);
  if (IsNew && It->second)
    File.BuildId = It->second->buildId();
  return It->second.get();
}

unsigned SampleCollector::unwind(const LiveProcess &Process,
                                 const StackCopy &Stack) {
  constexpr size_t DeepestChain = 256;
  FrameState State = {Stack.Registers,
                      Stack.Registers[FrameState::StackPointer].value_or(0),
                      Stack.Bytes};
  llvm::SmallVector<CodePlace, 32> Places;
  CallFrames::Outcome Last = CallFrames::InCaller;
  while (Last == CallFrames::InCaller && Places.size() < DeepestChain) {
    // A return address may already belong to the next line or function.
    std::optional<CodePlace> Place =
        placeOf(Process, *State.Registers[FrameState::ProgramCounter] -
                             !State.IsInterrupted);
    if (!Place)
      break;
    Places.push_back(*Place);
    CallFrames *Tables = framesOf(Place->first);
    Last = Tables ? Tables->unwind(Place->second, State) : CallFrames::Lost;
  }
  unsigned Frame = Last == CallFrames::Outermost ? ThreadRoot : UnknownCallers;
  for (CodePlace Place : llvm::reverse(Places)) {
    auto [It, IsNew] =
        FrameIndices.try_emplace({Frame, Place}, Run.Frames.size());
    if (IsNew)
      Run.Frames.push_back(It->first);
    Frame = It->second;
  }
  return Frame;
}

void SampleCollector::count(const LiveProcess &Process,
                            const TaskEvent &Event) {
  SampledThread &Thread = threadOf(Event);
  unsigned Frame = Event.Stack ? unwind(Process, *Event.Stack) : UnknownCallers;
  if (Event.Kind == TaskEvent::Sleep) {
    Thread.Sleep[Frame] +=
        std::min(Event.Size, Event.Time - CountingSince) / 1e9;
    if (Frame != UnknownCallers && Event.Stack->Call)
      Run.SleepCalls[Frame] = *Event.Stack->Call;
    return;
  }
  std::optional<CodePlace> Place = placeOf(Process, Event.Address);
  if (!Place)
    Place = {file("[unknown]", 0), 0};
  if (Event.Kind == TaskEvent::Counted) {
    Thread.Events[Event.Index][*Place] += Event.Size;
    return;
  }
  if (Event.IsEarly) {
    if (Early)
      Early->push_back(
          {Process.Index, Event.Thread, Event.Index, *Place, Frame});
    return;
  }
  LastingSamples += Event.Size;
  Thread.Samples[*Place] += Event.Size;
  Thread.SamplesByCpu[Event.Index] += Event.Size;
  if (Frame != UnknownCallers)
    Thread.Chains[Frame] += Event.Size;
}

SampledThread &SampleCollector::thread(int Process, int Thread) {
  size_t Index = process(Process).Index;
  return Run.Processes[Index].Threads[Thread];
}

SampledThread &SampleCollector::threadOf(const TaskEvent &Event) {
  SampledThread &Thread = thread(Event.Process, Event.Thread);
  double Time = Event.Time / 1e9;
  Thread.Start = Thread.Start ? std::min(Thread.Start, Time) : Time;
  Thread.End = std::max(Thread.End, Time);
  return Thread;
}

SampleCollector::LiveProcess &SampleCollector::process(int Id) {
  auto [It, IsNew] =
      Live.try_emplace(Id, LiveProcess{Run.Processes.size(), {}});
  if (IsNew) {
    Run.Processes.emplace_back().Id = Id;
    Appeared.push_back(Id);
  }
  return It->second;
}

unsigned SampleCollector::file(const std::string &Path, uint64_t Modified) {
  auto [It, IsNew] =
      FileIndices.try_emplace({Path, Modified}, Run.Files.size());
  if (IsNew)
    Run.Files.push_back({Path, Modified, ""});
  return It->second;
}

} // namespace loopsmith

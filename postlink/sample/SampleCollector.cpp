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

SampledRun SampleCollector::finish() {
  applyUpTo(UINT64_MAX);
  llvm::erase_if(Run.Processes, [](const SampledProcess &Process) {
    return Process.Threads.empty();
  });
  return std::move(Run);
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
    count(process(Event.Process), Event);
    break;
  case TaskEvent::Map:
    map(process(Event.Process), Event);
    break;
  case TaskEvent::Fork: {
    Live.erase(Event.Process); // Its id may have been used before.
    const LiveProcess &Parent = process(Event.Parent);
    LiveProcess &Child = process(Event.Process);
    Child.Regions = Parent.Regions;
    Run.Processes[Child.Index].Name = Run.Processes[Parent.Index].Name;
    break;
  }
  case TaskEvent::Exec: {
    LiveProcess &Process = process(Event.Process);
    Process.Regions.clear();
    Run.Processes[Process.Index].Name = Event.Name;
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

void SampleCollector::count(const LiveProcess &Process,
                            const TaskEvent &Event) {
  SampleCounts &Counts = Run.Processes[Process.Index].Threads[Event.Thread];
  auto It = regionAt(Process.Regions, Event.Address);
  if (It == Process.Regions.end())
    ++Counts[{file("[unknown]", 0), 0}];
  else
    ++Counts[{It->second.File, Event.Address - It->first + It->second.Offset}];
}

SampleCollector::LiveProcess &SampleCollector::process(int Id) {
  auto [It, IsNew] =
      Live.try_emplace(Id, LiveProcess{Run.Processes.size(), {}});
  if (IsNew)
    Run.Processes.emplace_back().Id = Id;
  return It->second;
}

unsigned SampleCollector::file(const std::string &Path, uint64_t Modified) {
  auto [It, IsNew] =
      FileIndices.try_emplace({Path, Modified}, Run.Files.size());
  if (IsNew)
    Run.Files.push_back({Path, Modified});
  return It->second;
}

} // namespace loopsmith

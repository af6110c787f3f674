// Turns a stream of events into sample counts and call chains by file and
// offset, following each process's address space through mmap, fork and exec.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_SAMPLECOLLECTOR_H
#define LOOPSMITH_POSTLINK_SAMPLE_SAMPLECOLLECTOR_H

#include "postlink/sample/SampledRun.h"
#include "postlink/sample/TaskEvent.h"

#include "llvm/ADT/DenseMap.h"

namespace loopsmith {

class SampleCollector {
public:
  /// Events may come in any order, but none may be older than the newest one
  /// of two rounds ago.
  void add(TaskEvent Event) { Pending.push_back(std::move(Event)); }
  /// Call after each pass over all sources of events.
  void endRound();
  /// What has been applied so far, without the processes that have no sample.
  SampledRun snapshot() const;
  SampledRun finish();

  /// Time before this, in nanoseconds, is not counted.
  void countFrom(uint64_t Time) { CountingSince = Time; }
  /// Forgets the samples that are TaskEvent::IsEarly, and any still to come.
  void dropEarlySamples() { Early.reset(); }
  /// Those that would be left without the early ones.
  uint64_t lastingSamples() const { return LastingSamples; }
  /// The processes that have appeared since the last call.
  std::vector<int> takeNewProcesses() { return std::exchange(Appeared, {}); }
  SampledThread &thread(int Process, int Thread);
  /// The index of a MappedFile.
  unsigned file(const std::string &Path, uint64_t Modified);

private:
  struct Region {
    uint64_t End, Offset;
    unsigned File;
  };
  struct LiveProcess {
    /// Its place in Run.Processes.
    size_t Index;
    /// By start address; they do not overlap.
    std::map<uint64_t, Region> Regions;
  };

  struct EarlySample {
    size_t Process;
    int Thread;
    unsigned Cpu;
    CodePlace Place;
    unsigned Frame;
  };

  void applyUpTo(uint64_t Time);
  void apply(const TaskEvent &Event);
  void map(LiveProcess &Process, const TaskEvent &Event);
  void count(const LiveProcess &Process, const TaskEvent &Event);
  std::optional<CodePlace> placeOf(const LiveProcess &Process,
                                   uint64_t Address) const;
  /// The index of the chain's innermost frame.
  unsigned unwind(const LiveProcess &Process, const StackCopy &Stack);
  CallFrames *framesOf(unsigned File);
  LiveProcess &process(int Id);
  /// Also stretches the thread's life to the time of \p Event.
  SampledThread &threadOf(const TaskEvent &Event);

  SampledRun Run;
  std::vector<TaskEvent> Pending;
  uint64_t SettledTime = 0, CountingSince = 0, LastingSamples = 0;
  std::optional<std::vector<EarlySample>> Early{std::in_place};
  std::vector<int> Appeared;
  std::map<int, LiveProcess> Live;
  std::map<std::pair<std::string, uint64_t>, unsigned> FileIndices;
  llvm::DenseMap<ChainFrame, unsigned> FrameIndices;
  llvm::DenseMap<unsigned, std::unique_ptr<CallFrames>> UnwindTables;
};

} // namespace loopsmith

#endif

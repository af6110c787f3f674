// Turns a stream of events into sample counts by file and offset, following
// each process's address space through mmap, fork and exec.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_SAMPLECOLLECTOR_H
#define LOOPSMITH_POSTLINK_SAMPLE_SAMPLECOLLECTOR_H

#include "postlink/sample/Sampler.h"
#include "postlink/sample/TaskEvent.h"

namespace loopsmith {

class SampleCollector {
public:
  /// Events may come in any order, but none may be older than the newest one
  /// of two rounds ago.
  void add(TaskEvent Event) { Pending.push_back(std::move(Event)); }
  /// Call after each pass over all sources of events.
  void endRound();
  SampledRun finish();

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

  void applyUpTo(uint64_t Time);
  void apply(const TaskEvent &Event);
  void map(LiveProcess &Process, const TaskEvent &Event);
  void count(const LiveProcess &Process, const TaskEvent &Event);
  LiveProcess &process(int Id);
  unsigned file(const std::string &Path, uint64_t Modified);

  SampledRun Run;
  std::vector<TaskEvent> Pending;
  uint64_t SettledTime = 0;
  std::map<int, LiveProcess> Live;
  std::map<std::pair<std::string, uint64_t>, unsigned> FileIndices;
};

} // namespace loopsmith

#endif

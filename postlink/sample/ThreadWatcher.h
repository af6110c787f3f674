// What samples of CPU time cannot show, read from /proc: a thread's sleep, its
// time in the kernel and in the run queue, and its page faults.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_THREADWATCHER_H
#define LOOPSMITH_POSTLINK_SAMPLE_THREADWATCHER_H

#include "postlink/sample/SampleCollector.h"

namespace loopsmith {

/// The scheduler's accounts tell exactly how long a thread has slept: it is the
/// time that it neither ran nor waited for a CPU. Where it slept is sampled:
/// the sleep so far goes to the next stack in which it is found asleep.
class ThreadWatcher {
public:
  explicit ThreadWatcher(SampleCollector &Collector) : Collector(Collector) {}

  /// Looks at every thread, unless that would take too much of the time and is
  /// not \p Urgent. Until \p Counting, what the threads have used is set aside.
  void poll(bool Counting, bool Urgent);
  /// Of the largest process, when it was last looked at.
  uint64_t peakMemoryBytes() const { return PeakMemoryBytes; }

private:
  struct Accounts {
    double Kernel = 0, Queued = 0, Running = 0;
    uint64_t PageFaults = 0, Slices = 0;
  };
  struct Watched {
    Accounts Last;
    double LastTime = 0, OwedSleep = 0, NextStatus = 0;
    uint64_t Sleeps = 0;
    bool WasAsleep = false;
    std::shared_ptr<const StackCopy> Bed;
  };

  void look(int Process, int Thread, Watched &State, bool Counting);
  /// True if the thread has gone to sleep since the last call.
  bool readStatus(const std::string &Folder, Watched &State,
                  SampledThread &Record) const;
  void paySleep(int Process, int Thread, Watched &State);

  SampleCollector &Collector;
  std::map<int, std::map<int, Watched>> Processes;
  double NextPoll = 0;
  uint64_t PeakMemoryBytes = 0;
};

} // namespace loopsmith

#endif

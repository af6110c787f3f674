// The kernel's task clock, through perf_event_open(2). It needs no hardware
// counters and no privilege.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_PERFEVENTS_H
#define LOOPSMITH_POSTLINK_SAMPLE_PERFEVENTS_H

#include "postlink/sample/TaskEvent.h"

#include "llvm/ADT/DenseMap.h"

#include <vector>

struct perf_event_attr; // NOLINT(readability-identifier-naming)

namespace loopsmith {

class PerfEvents {
public:
  PerfEvents() = default;
  PerfEvents(const PerfEvents &) = delete;
  PerfEvents &operator=(const PerfEvents &) = delete;
  ~PerfEvents();

  struct Order {
    /// They are followed with all that they start.
    std::vector<int> Threads;
    /// If not, they are followed from their next exec on.
    bool AreRunning = false;
    /// Some of the samples carry a stack.
    bool Stacks = false;
    /// The rate until stopEarlyClock(), and after it. The samples that make up
    /// the difference are IsEarly.
    double EarlyRate = 0, Rate = 0;
  };

  Error attach(Order Wanted);
  /// False if the early rate is no higher, or could not be had.
  bool hasEarlyClock() const { return !Early.empty(); }
  void stopEarlyClock();
  /// Then also samples the event of that name, as Counted with \p Index.
  Error addEvent(const std::string &Name, unsigned Index);

  /// Passes on the events since the last call. Only those of one CPU are in
  /// order of time.
  void drain(EventSink Receive);
  /// Whether the kernel has paused a clock for firing too often.
  bool wasThrottled() const { return WasThrottled; }

private:
  struct Ring {
    int Cpu, Descriptor;
    /// The program may run on this CPU, as far as we know.
    bool IsLikely;
    char *Memory = nullptr;
    size_t Bytes = 0;
  };
  /// What the records with one id are.
  struct Source {
    bool HasStack = false;
    std::optional<unsigned> Event;
    /// The events that a sample stands for; 0 if each sample tells.
    uint64_t Period = 1;
    bool IsEarly = false;
  };
  Error openRings(perf_event_attr &Event);
  /// Adds a clock of \p Rate, if that is not 0. Returns an errno, or 0.
  int addClock(double Rate, Source Kind);
  bool mapRings(size_t Bytes);
  void unmapRings();
  /// Sends \p Event's records to the rings. Returns an errno, or 0.
  int join(perf_event_attr &Event, Source Kind);
  std::optional<TaskEvent> decode(StringRef Record, int Cpu) const;

  Order Asked;
  int64_t ClockShift = 0;
  bool WasThrottled = false;
  std::vector<Ring> Rings;
  std::vector<int> Joined, Early;
  llvm::DenseMap<uint64_t, Source> Sources;
};

/// Why perf_event_open failed with \p Errno, and the remedy. \p Paranoid is
/// the value of kernel.perf_event_paranoid.
std::string explainPerfFailure(int Errno, std::optional<int> Paranoid);

/// Fails if perf_event_open is forbidden.
Error checkPerf();
/// \p Wanted, or less if the kernel would skip samples at that rate. It lowers
/// its own limit on a machine where samples have been slow.
double unthrottledRate(double Wanted);
/// The seconds that one sample takes from the program.
double measureSampleCost();
/// Fails if this machine cannot sample an event of that name.
Error checkEvent(const std::string &Name);

} // namespace loopsmith

#endif

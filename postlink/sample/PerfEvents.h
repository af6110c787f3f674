// The kernel's task clock, through perf_event_open(2). It needs no hardware
// counters and no privilege.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_PERFEVENTS_H
#define LOOPSMITH_POSTLINK_SAMPLE_PERFEVENTS_H

#include "postlink/sample/TaskEvent.h"
#include "support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>
#include <vector>

namespace loopsmith {

class PerfEvents {
public:
  PerfEvents() = default;
  PerfEvents(const PerfEvents &) = delete;
  PerfEvents &operator=(const PerfEvents &) = delete;
  ~PerfEvents();

  /// Follows \p Process from its next exec on, with all that it starts.
  Error attach(int Process, double Rate);

  /// Passes on the events since the last call. Only those of one CPU are in
  /// order of time.
  void drain(llvm::function_ref<void(TaskEvent)> Receive);

private:
  struct Ring {
    int Descriptor;
    char *Memory;
  };
  bool mapRings(size_t Bytes);
  void unmapRings();

  std::vector<Ring> Rings;
  size_t MappedBytes = 0;
};

/// Why perf_event_open failed with \p Errno, and the remedy. \p Paranoid is
/// the value of kernel.perf_event_paranoid.
std::string explainPerfFailure(int Errno, std::optional<int> Paranoid);

} // namespace loopsmith

#endif

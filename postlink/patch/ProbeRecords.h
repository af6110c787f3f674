// Reads what probes have recorded.

#ifndef LOOPSMITH_POSTLINK_PATCH_PROBERECORDS_H
#define LOOPSMITH_POSTLINK_PATCH_PROBERECORDS_H

#include "postlink/runtime/RecordFormat.h"
#include "support/Error.h"

#include <map>
#include <optional>
#include <vector>

namespace loopsmith {

struct TimedInstance : record::Timing {
  /// Both are without the probes' cost. Cycles are the core's.
  double Cycles = 0, NetTicks = 0;
};

struct WatchedInstance : record::Watch {
  std::vector<record::WatchedStream> Streams;
};

/// What one probe saw in one thread.
struct ProbeHistory {
  record::Counts Counts = {};
  std::vector<TimedInstance> Timings;
  std::vector<WatchedInstance> Watches;
  std::vector<record::Arguments> Calls;

  uint64_t entries() const { return Counts.Armed - Counts.Countdown; }
};

struct ProbedThread {
  std::string Host;
  std::optional<int> Rank;
  int Process = 0, Thread = 0;
  /// By Probe::Index.
  std::map<uint32_t, ProbeHistory> Probes;
};

struct ProbeRecords {
  /// By rank, and then in order of their first record.
  std::vector<ProbedThread> Threads;
  /// Unknown if the run was too brief to tell.
  std::optional<double> TicksPerSecond;
  /// The elapsed time of the run, if Loopsmith started it.
  std::optional<double> WallSeconds;
  /// Some could not be written.
  bool AreIncomplete = false;
};

/// The start of the paths of all files of the plan \p Id.
std::string recordStem(StringRef Folder, uint64_t Id);

Expected<ProbeRecords> readProbeRecords(StringRef Folder, uint64_t Id);

} // namespace loopsmith

#endif

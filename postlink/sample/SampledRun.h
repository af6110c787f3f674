// What one collector saw of the processes that it started. Times are seconds of
// its host's monotonic clock.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_SAMPLEDRUN_H
#define LOOPSMITH_POSTLINK_SAMPLE_SAMPLEDRUN_H

#include "postlink/agent/ChannelFormat.h"
#include "postlink/sample/Topology.h"
#include "support/Process.h"

#include <array>

namespace loopsmith {

/// A file that held code, or a region such as "[vdso]" or "[anonymous]".
struct MappedFile {
  std::string Path;
  /// Its modificationTime() when it was mapped.
  uint64_t Modified = 0;
  /// Empty if it has none, or was not read.
  std::string BuildId;
};

/// The index of a MappedFile, and an offset in it. Offsets do not depend on
/// where a process loaded the file.
using CodePlace = std::pair<unsigned, uint64_t>;
using SampleCounts = std::map<CodePlace, uint64_t>;

/// A frame of a call chain: the index of its caller's frame, and a place in the
/// call, or for the innermost frame, in the instruction that ran.
using ChainFrame = std::pair<unsigned, CodePlace>;
/// These two are no frames. They are the caller of a thread's first function,
/// and of the last one that could be found.
constexpr unsigned ThreadRoot = 0, UnknownCallers = 1;

struct SampledThread {
  std::string Name;
  /// The CPUs that it may run on, as in "0-3,8".
  std::string AllowedCpus;
  double Start = 0, End = 0;
  SampleCounts Samples;
  /// Those of its samples that have a call chain, by their innermost frame.
  std::map<unsigned, uint64_t> Chains;
  /// The seconds that it slept, likewise.
  std::map<unsigned, double> Sleep;
  std::map<unsigned, uint64_t> SamplesByCpu;
  /// Estimated counts, by index in SampledRun::Events.
  std::map<unsigned, SampleCounts> Events;
  /// Queued is the time that it was ready to run, but had no CPU.
  double KernelSeconds = 0, QueuedSeconds = 0;
  uint64_t PageFaults = 0;
};

struct SampledProcess {
  int Id = 0;
  /// The name of the last program that it executed.
  std::string Name;
  std::map<int, SampledThread> Threads;
};

/// By channel::Interface.
inline constexpr const char *InterfaceNames[] = {"mpi", "openmp", "io", "pgas"};

/// As channel::Site.
struct RecordedSite {
  std::string Name;
  CodePlace Place;
  channel::Interface Of = channel::Mpi;
  channel::SiteKind Kind = channel::SiteKind::Place;
  uint64_t Calls = 0, SmallCalls = 0;
  std::optional<uint64_t> Bytes;
  double Seconds = 0;
  double Imbalance = 0, Overhead = 0, BarrierWait = 0, LockWait = 0,
         TeamSeconds = 0;
  unsigned TeamSize = 0, Region = 0;
};

struct FileUse {
  uint64_t Reads = 0, Writes = 0, OtherCalls = 0, SmallCalls = 0;
  uint64_t BytesRead = 0, BytesWritten = 0;
  double Seconds = 0;

  void add(const FileUse &Other);
};

/// For JsonFields.h.
template <typename IO> void describe(IO &Fields, FileUse &Use) {
  Fields.field("seconds", Use.Seconds);
  Fields.field("reads", Use.Reads);
  Fields.field("writes", Use.Writes);
  Fields.field("other_calls", Use.OtherCalls);
  Fields.field("small_calls", Use.SmallCalls);
  Fields.field("bytes_read", Use.BytesRead);
  Fields.field("bytes_written", Use.BytesWritten);
}

struct RecordedFile {
  std::string Path;
  FileUse Use;
  unsigned SmallSite = 0;
};

/// What the agent counted in one process, between two execs.
struct AgentReport {
  int Process = 0;
  /// WorldSize is 0 outside MPI and OpenSHMEM.
  int Rank = 0, WorldSize = 0;
  std::string JobName;
  bool HasOmpt = false, HasUnknownMpi = false;
  /// Indices of sites refer to this. Site 0 stands for none.
  std::vector<RecordedSite> Sites;
  std::vector<RecordedFile> Files;
  /// By thread, and then by channel::Interface.
  std::map<int, std::array<double, channel::InterfaceCount>> ThreadSeconds;
  /// The calls that had not returned, with their seconds so far.
  std::map<unsigned, double> Unfinished;
  unsigned AbortSite = 0;
  int AbortCode = 0;
  /// The number of its trace file, if it has one.
  std::optional<unsigned> Trace;
  /// Set if the trace ended before the process did.
  std::optional<double> TraceEnded;
};

struct SampledRun {
  /// False in a record that was saved while the program ran.
  bool IsFinished = false;
  ProcessResult Result;
  /// The collector's own process, and its number among those of its launcher.
  int Collector = 0;
  std::optional<int> Rank, RankCount;
  std::string Host;
  /// The same for all collectors whose monotonic clocks are one.
  std::string Clock;
  /// The time of day less the monotonic clock.
  double ClockToEpoch = 0;
  /// When the start delay ended, and when the record was made.
  double CountingSince = 0, Saved = 0;
  /// One collector on each host has it.
  std::optional<Topology> Machine;

  double Rate = 0;
  /// Timers took the samples, which then include the time in the kernel.
  bool ByTimers = false;
  std::vector<std::string> Events;
  std::vector<MappedFile> Files;
  /// Callers come before their callees.
  std::vector<ChainFrame> Frames = {{}, {}};
  /// The number of the system call, for frames in which a thread slept.
  std::map<unsigned, long> SleepCalls;
  /// Those with at least one sample, in order of their start.
  std::vector<SampledProcess> Processes;
  std::vector<AgentReport> Reports;
  /// Records that were dropped because a buffer was full.
  uint64_t LostRecords = 0;
  std::vector<std::string> Warnings;
  /// These two are only in the collector's own copy: where it was saved, as in
  /// RecordKeeper, and why it could not be.
  std::string TraceStem, SaveProblem;

  /// The sum over all threads of all processes.
  SampleCounts merged() const;
};

/// In nanoseconds; 0 if there is no such file.
uint64_t modificationTime(const std::string &Path);

std::string encodeRun(const SampledRun &Run);
/// All indices of the result are in range. An error completes "the record ...".
Expected<SampledRun> decodeRun(StringRef Text);

} // namespace loopsmith

#endif

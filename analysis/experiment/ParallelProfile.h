// What a run showed of its threads, ranks and nodes, and of its calls to MPI,
// OpenMP, OpenSHMEM and files. Seconds are measured, and are sums over all
// processes.

#ifndef LOOPSMITH_ANALYSIS_EXPERIMENT_PARALLELPROFILE_H
#define LOOPSMITH_ANALYSIS_EXPERIMENT_PARALLELPROFILE_H

#include "postlink/sample/SampledRun.h"

namespace loopsmith {

struct SourcePlace {
  std::string Function, Module;
  /// Empty and 0 if unknown.
  std::string File;
  unsigned Line = 0;
};

/// "solver.c:12", or without a line "solve (libsolver.so)".
std::string describePlace(const SourcePlace &Place);

/// The time of one thread, or of several.
struct TimeUse {
  uint64_t Samples = 0, PageFaults = 0;
  double KernelSeconds = 0, SleepSeconds = 0, QueuedSeconds = 0;
  /// Seconds by the keys of Experiment::Categories, with the kernel's time and
  /// the sleep of working threads.
  std::map<std::string, double> Categories;

  void add(const TimeUse &Other);
  double total() const;
};

struct ThreadTime : TimeUse {
  int Process = 0, Thread = 0;
  std::string Program, Host, Name;
  std::optional<int> Rank;
  /// It shares in the program's work, unlike a wrapper script or a library's
  /// helper.
  bool Works = false;
  /// From its start to its end, and the part of that which is left without
  /// waiting and without MPI, OpenMP and pthreads.
  double Seconds = 0, UsefulSeconds = 0;
  /// The part of KernelSeconds that was spent for MPI, OpenMP and I/O.
  double RuntimeKernelSeconds = 0;
  std::string AllowedCpus;
  std::map<unsigned, uint64_t> SamplesByCpu;
  /// Samples by index, of those with 1% of this thread's or more.
  std::map<unsigned, uint64_t> Functions, Loops;
  /// On its host's clock; not saved.
  double Start = 0;
};

struct ProcessTime : TimeUse {
  int Process = 0;
  std::string Program, Host;
  std::optional<int> Rank;
};

struct NodeTime : TimeUse {
  std::string Host;
  std::optional<Topology> Machine;
  /// How far its time of day is ahead of that of rank 0's node, and how far
  /// that may be off.
  std::optional<double> ClockOffset, ClockUncertainty;
};

/// A function, as called through one chain.
struct CallNode {
  std::optional<unsigned> Caller;
  /// File and Line are those of the call, in the caller.
  SourcePlace Place;
  bool IsInlined = false;
  /// Without what it calls, and with that. Estimated from the share of the
  /// samples that have a chain.
  uint64_t Samples = 0, InclusiveSamples = 0;
  /// With what it calls.
  double SleepSeconds = 0;
};

/// Whether \p Call starts or ends MPI or OpenSHMEM, which takes as long however
/// well the program communicates.
bool isSetupCall(StringRef Call);

/// One line's calls to one function of MPI or OpenSHMEM.
struct CallSite {
  std::string Name;
  SourcePlace Place;
  bool IsRemoteAccess = false;
  uint64_t Calls = 0, SmallCalls = 0;
  std::optional<uint64_t> Bytes;
  unsigned Processes = 0;
  double Seconds = 0, SlowestSeconds = 0;

  bool isSetup() const;
};

inline constexpr const char *WaitPatterns[] = {
    "late-sender",
    "late-sender-wrong-order-same-source",
    "late-sender-wrong-order-different-sources",
    "late-receiver",
    "wait-at-barrier",
    "pgas-imbalance",
    "wait-at-n-to-n",
    "late-broadcast",
    "early-reduce",
    "early-scan",
    "wait-at-init",
    "wait-at-finalize",
    "barrier-completion",
    "n-to-n-completion"};

struct WaitState {
  /// The first is one of WaitPatterns.
  std::string Rule, Call;
  SourcePlace Place;
  double Seconds = 0;
  /// Of the whole. A rank that waits holds up all its threads, and the part of
  /// the run that was not traced is taken to be like the rest.
  double Share = 0;
  uint64_t Instances = 0;
  /// The rank that waited longest.
  int WaitingRank = 0;
  /// The rank, and the call, that were waited for longest.
  std::optional<int> LateRank;
  std::optional<SourcePlace> LatePlace;
};

/// A parallel region or a worksharing loop.
struct OpenMpConstruct {
  bool IsLoop = false;
  SourcePlace Place;
  /// The index of a loop's region.
  std::optional<unsigned> Region;
  unsigned Threads = 0;
  /// Set if only sampling saw it, which leaves the optional figures unknown.
  std::optional<uint64_t> Samples;
  std::optional<uint64_t> Instances;
  /// Elapsed time. Imbalance is what equal shares of the work would save.
  double Seconds = 0, Imbalance = 0;
  std::optional<double> Overhead;
  /// Sums over the team.
  double BarrierWait = 0;
  std::optional<double> LockWait;
  /// Of the whole.
  double Share = 0;
  /// Of the whole program, without the imbalance; modelled.
  double BalancedSpeedup = 1;
};

struct FileTime {
  std::string Path;
  FileUse Use;
  unsigned Processes = 0;
  /// A line that makes small calls.
  std::optional<SourcePlace> SmallPlace;
};

/// The lists that have seconds are in order of those, the most first.
struct ParallelProfile {
  std::vector<ProcessTime> Processes;
  std::vector<NodeTime> Nodes;
  /// The time from the first working thread's start to the last one's end, and
  /// the most that lived at once.
  double WorkSeconds = 0;
  unsigned Width = 0;
  /// The size of the largest MPI or OpenSHMEM job; 0 if there is none.
  unsigned Ranks = 0;
  std::vector<CallSite> CallSites;
  std::vector<WaitState> WaitStates;
  /// The share of the ranks' time in which wait states were looked for.
  std::optional<double> TracedShare;
  std::vector<OpenMpConstruct> OpenMp;
  std::vector<FileTime> Files;

  /// The experiment's whole, with the time that its threads waited for a CPU,
  /// which the clocks of calls and regions include. Not saved.
  double ClockedSeconds = 0;

  /// \p Seconds by such a clock, as a share of the whole.
  double shareOf(double Seconds) const;
  /// The time in calls that are CallSite::isSetup().
  double setupSeconds() const;
};

} // namespace loopsmith

#endif

// The memory that the agent, inside the user's processes, shares with their
// collector. What a process has counted is there the moment it is counted, so
// it outlives a crash or a SIGKILL.
//
// The channel is one sparse file in memory: a Directory, and then a Slot for
// each process that has something to tell. Times are nanoseconds of
// CLOCK_MONOTONIC.

#ifndef LOOPSMITH_POSTLINK_AGENT_CHANNELFORMAT_H
#define LOOPSMITH_POSTLINK_AGENT_CHANNELFORMAT_H

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace loopsmith::channel {

/// Its value is "TOKEN:PATH".
inline constexpr char Variable[] = "LOOPSMITH_CHANNEL";

using Counter = std::atomic<uint64_t>;

enum Interface : uint32_t { Mpi, OpenMp, Io, Pgas, InterfaceCount };

constexpr uint32_t MaxProcesses = 4096, MaxThreads = 4096, MaxSites = 16384,
                   MaxFiles = 4096, MaxTextBytes = 1 << 20,
                   TraceCapacity = 1 << 17, MaxTicks = 2048;
/// A remote access, and an I/O call, of at most so many bytes is a small one.
constexpr uint64_t SmallAccessBytes = 64, SmallIoBytes = 512;
/// The part of a thread's stack that is copied for one call chain.
constexpr uint32_t StackBytes = 16384;
/// Timers sample no thread with a smaller stack.
constexpr uint32_t SmallestTimedStack = 65536;
/// The general registers and the program counter, as DWARF numbers them.
constexpr uint32_t RegisterCount = 17, StackPointer = 7, ProgramCounter = 16;

struct Directory {
  uint64_t Token;
  /// A bit for each Interface that is to be measured.
  uint32_t Interfaces;
  uint32_t SlotCount;
  /// Not 0 if the agent is to take the samples.
  uint64_t TimerPeriod;
  /// When the start delay ended; 0 until it has.
  Counter CountingSince;
  /// A process found no free slot, or ran out of room in its own.
  std::atomic<bool> Overflowed;
  /// A thread got no timer, since its stack has no room for a signal.
  std::atomic<bool> SkippedThread;
  /// The process that has each slot, or 0.
  std::atomic<int32_t> Owners[MaxProcesses];
};

enum class SiteKind : uint8_t { Call, RemoteAccess, Region, Loop, Place };

/// One line's calls to one function, or an OpenMP construct.
struct Site {
  /// Private to the process: where the call returns to, and what it called.
  uintptr_t Address;
  const char *Called;

  /// Name and Module are offsets in Slot::Text.
  uint32_t Name, Module;
  uint64_t ModuleModified, Offset;
  Interface Of;
  SiteKind Kind;
  std::atomic<bool> MovesData;
  /// All threads of a team look a site up while the first one counts, so the
  /// counters have cache lines of their own.
  alignas(64) Counter Calls;
  Counter Time, Bytes, SmallCalls;

  /// For OpenMP. The waits are sums over the team.
  Counter Imbalance, Overhead, BarrierWait, LockWait, TeamTime;
  std::atomic<uint32_t> TeamSize;
  /// The region that a loop last ran in.
  std::atomic<uint32_t> Region;
};

struct IoCounters {
  Counter Reads, Writes, OtherCalls, BytesRead, BytesWritten, SmallCalls, Time;
};

struct File {
  uint32_t Path;
  /// A site that makes small calls.
  std::atomic<uint32_t> SmallSite;
  /// The thread that used it first counts in Own, with no locked instruction.
  const void *Owner;
  IoCounters Own, Others;
};

struct alignas(64) Thread {
  int32_t Id;
  Counter Time[InterfaceCount];
  /// When the call or wait that it is in began, or 0; and which that is.
  Counter Since;
  std::atomic<Interface> InsideOf;
  std::atomic<uint32_t> InsideSite;
};

/// An operation begins with one of the kinds up to Finalize, and ends with
/// Complete or Drop.
enum class EventKind : uint8_t {
  Send,
  Receive,
  Probe,
  Barrier,
  PgasBarrier,
  AllToAll,
  FromRoot,
  ToRoot,
  Scan,
  Init,
  Finalize,
  Complete,
  Drop
};

/// Stands for a peer or a tag that only the Complete event tells.
constexpr int32_t Wildcard = -1;

/// Also the format of a trace file.
struct TraceEvent {
  /// When the call was entered; for Complete and Drop, when it returned.
  uint64_t Time;
  /// The communicator, which is the same number in all its members. For
  /// Complete: when the completing call was entered.
  uint64_t Subject;
  /// Numbers the operations of one process.
  uint32_t Operation;
  /// Ranks in the communicator. A collective has its root in Peer, and the
  /// communicator's size in Tag.
  int32_t Own, Peer, Tag;
  uint16_t Site;
  EventKind Kind;
  /// The same call completes another operation, whose event follows.
  bool More;
  uint32_t Unused;
};

/// A message of the agent's timers: a sample, or lines of /proc/self/maps.
struct Tick {
  /// One more than its number in the stream, once it is written.
  Counter Ready;
  uint64_t Time;
  bool IsMaps;
  int32_t Thread;
  uint32_t Cpu, Weight, Size;
  uint64_t Registers[RegisterCount];
  char Bytes[StackBytes];
};

struct Slot {
  std::atomic<uint32_t> SiteCount, FileCount, ThreadCount;
  /// WorldSize is set last, once the process has joined a job.
  int32_t Rank;
  std::atomic<int32_t> WorldSize;
  uint32_t JobName;
  /// Set if timers are used.
  char Program[16];
  /// An OpenMP runtime reports to the agent.
  std::atomic<bool> HasOmpt;
  /// Its MPI is of a kind whose handles the agent cannot read.
  std::atomic<bool> HasUnknownMpi;
  /// The site that called MPI_Abort. The process then waits for Saved.
  std::atomic<uint32_t> AbortSite;
  int32_t AbortCode;
  std::atomic<bool> Saved;
  /// When the agent, or the collector, ended the trace early; or 0.
  Counter TraceEnded;

  /// The agent moves the heads of the two rings, and the collector the tails.
  alignas(64) Counter TraceHead, TickHead;
  alignas(64) Counter TraceTail, TickTail;
  Counter LostTicks;
  std::atomic<uint32_t> TickCapacity;

  /// Site 0 stands for none.
  Site Sites[MaxSites];
  File Files[MaxFiles];
  Thread Threads[MaxThreads];
  char Text[MaxTextBytes];
  TraceEvent Trace[TraceCapacity];
  /// Not mapped unless timers are used.
  Tick Ticks[MaxTicks];
};

constexpr size_t roundToPages(size_t Bytes) { return (Bytes | 0xffff) + 1; }

constexpr size_t DirectoryBytes = roundToPages(sizeof(Directory));

inline size_t slotBytes(const Directory &Root) {
  return roundToPages(Root.TimerPeriod ? sizeof(Slot) : offsetof(Slot, Ticks));
}

inline size_t slotOffset(const Directory &Root, uint32_t Index) {
  return DirectoryBytes + Index * slotBytes(Root);
}

} // namespace loopsmith::channel

#endif

// The collector's end of the memory that it shares with the agents.

#ifndef LOOPSMITH_POSTLINK_SAMPLE_AGENTCHANNEL_H
#define LOOPSMITH_POSTLINK_SAMPLE_AGENTCHANNEL_H

#include "postlink/sample/SampleCollector.h"

namespace loopsmith {

class AgentChannel {
public:
  /// \p Interfaces is as in channel::Directory. Trace number N goes to
  /// traceFile(TraceStem, N), until it has \p TraceLimit bytes. The memory
  /// is a new file at \p Path, or if that is empty, one that /proc shows.
  static Expected<std::unique_ptr<AgentChannel>>
  create(uint32_t Interfaces, std::string TraceStem, uint64_t TraceLimit,
         SampleCollector &Collector, std::string Path);
  ~AgentChannel();

  /// The value of channel::Variable.
  std::string address() const;
  /// Before the program starts: has the agents take the samples.
  void useTimers(double Rate);
  void startCounting();

  /// Takes in samples and traces. True if a process is about to abort its job,
  /// and waits for saved().
  bool poll();
  void saved();
  /// A ring might fill if polls were rare.
  bool isBusy() const;
  /// Gives up the traces, to make room on the disk.
  void removeTraces();
  void addReports(SampledRun &Run);

private:
  struct Peer {
    int Process = 0;
    channel::Slot *Shared = nullptr;
    std::optional<unsigned> Trace;
    uint64_t TraceBytes = 0;
    bool IsTraceCut = false;
    /// Its ring was filling fast at the last poll.
    bool IsTraceBusy = false;
    std::string Program;
  };

  AgentChannel(SampleCollector &Collector) : Collector(Collector) {}
  void makeRoom();
  void takeTicks(Peer &From);
  void takeMaps(Peer &From, const channel::Tick &Lines);
  void takeTrace(Peer &From, bool IsLast);
  void retire(unsigned Index);
  AgentReport report(const Peer &From);

  SampleCollector &Collector;
  int Descriptor = -1;
  channel::Directory *Root = nullptr;
  std::string Path, TraceStem;
  uint64_t TraceLimit = 0, LostTicks = 0;
  unsigned TraceCount = 0;
  bool TracesRemoved = false;
  /// By slot.
  std::map<unsigned, Peer> Peers;
  std::vector<AgentReport> Retired;
};

std::string traceFile(StringRef Stem, unsigned Number);

} // namespace loopsmith

#endif

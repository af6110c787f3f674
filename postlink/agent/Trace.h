// The stream of events from which wait states are found. The agent sends no
// message of its own, so ranks that run without it are not disturbed.

#ifndef LOOPSMITH_POSTLINK_AGENT_TRACE_H
#define LOOPSMITH_POSTLINK_AGENT_TRACE_H

#include "postlink/agent/Sites.h"

namespace loopsmith::agent {

struct Operation {
  EventKind Kind;
  /// As in TraceEvent.
  uint64_t Communicator;
  int32_t Own, Peer, Tag;
};

/// Writes the events of one call that has returned. It holds the lock of the
/// trace, which also guards what else is known of MPI's handles.
class TraceWriter {
public:
  explicit TraceWriter(const RuntimeCall &Call);
  ~TraceWriter();

  /// Returns the operation's number.
  uint32_t begin(const Operation &What);
  /// A receive tells its source and tag.
  void complete(uint32_t Number, int32_t Peer = 0, int32_t Tag = 0);
  void drop(uint32_t Number);

  /// For MPI_Init and MPI_Finalize, and their like.
  void joinJob(int Rank, int Size);
  void leaveJob();

private:
  void push(const TraceEvent &Event);

  Locked Guard;
  const RuntimeCall &Call;
  Slot &Own;
  uint16_t SiteIndex;
  /// Held back until it is known whether it is the call's last.
  TraceEvent Completion = {};
};

} // namespace loopsmith::agent

#endif

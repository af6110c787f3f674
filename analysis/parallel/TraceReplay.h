// Matches the operations in the traces of one job's ranks: sends with receives,
// and the members of each collective.

#ifndef LOOPSMITH_ANALYSIS_PARALLEL_TRACEREPLAY_H
#define LOOPSMITH_ANALYSIS_PARALLEL_TRACEREPLAY_H

#include "postlink/agent/ChannelFormat.h"
#include "support/Error.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <memory>
#include <optional>
#include <vector>

namespace loopsmith {

/// In nanoseconds.
using Instant = int64_t;

/// A time from a trace. That of a damaged file must not make sums overflow.
inline Instant boundedTime(uint64_t Time) { return Time & (UINT64_MAX >> 3); }

struct RankTrace {
  std::string Path;
  /// Ranks with the same number read the same clock.
  unsigned Clock = 0;
  /// On that clock: the start of the time of day's epoch, when the start delay
  /// ended, and when the trace was cut short.
  Instant Epoch = 0, CountingSince = 0;
  std::optional<Instant> Ended;
  /// What the events' sites stand for.
  std::vector<unsigned> Sites;
};

/// A call that completed operations, and so may have waited for them.
struct CompletingCall {
  unsigned Rank, Site;
  Instant Entered, Left;

  /// For the observer: of all that the call waited for, the last to come.
  struct Blame {
    unsigned Pattern, Rank, Site;
    Instant Until;
  };
  std::optional<Blame> Latest;
};

/// One rank's side of a message or a collective.
struct Party {
  unsigned Rank = 0, Site = 0;
  /// Empty if it has not been seen.
  std::optional<Instant> Began;
  /// Null if the operation was never seen to complete.
  std::shared_ptr<CompletingCall> Completed;
};

struct Message {
  Party Sender, Receiver;
  /// An older message was still to be received when this one was.
  enum { InOrder, SameSource, OtherSource } Overtook = InOrder;
};

struct Collective {
  channel::EventKind Kind;
  int Root;
  /// By rank in the communicator.
  std::vector<Party> Members;
};

/// It is told of a call after all of the call's operations, and only of those
/// whose parties have all begun.
class ReplayObserver {
public:
  virtual ~ReplayObserver() = default;
  virtual void onMessage(const Message &Done) = 0;
  virtual void onCollective(const Collective &Done) = 0;
  virtual void onCall(const CompletingCall &) {}
};

struct ReplayResult {
  /// By rank: its first and last event that was replayed.
  std::vector<std::pair<Instant, Instant>> Spans;
  /// Receives that were completed, but for which no send was seen.
  uint64_t Unmatched = 0;
  /// So many operations were open at once that the replay ended early.
  bool RanOutOfRoom = false;
};

/// Reads the traces side by side in order of time, so that memory holds only
/// the operations that are open, until the first trace that was cut ends.
/// \p ToCommonTime takes a clock's number and a time on it.
ReplayResult
replayTraces(ArrayRef<RankTrace> Ranks,
             llvm::function_ref<Instant(unsigned, Instant)> ToCommonTime,
             ReplayObserver &Observer);

/// Up to \p Count events, from number \p First on.
std::vector<channel::TraceEvent> readEvents(const std::string &Path,
                                            uint64_t First, size_t Count);

} // namespace loopsmith

#endif

#include "postlink/agent/Trace.h"

#include <cstdlib>
#include <initializer_list>

namespace loopsmith::agent {

/// How long a full ring waits for the collector, before the trace ends.
constexpr uint64_t Patience = 200'000'000;

static std::atomic<bool> TraceLock;
static uint32_t LastOperation;

TraceWriter::TraceWriter(const RuntimeCall &Call)
    : Guard(TraceLock), Call(Call), Own(*ownSlot()),
      SiteIndex(indexOf(Call.place())) {}

TraceWriter::~TraceWriter() {
  if (Completion.Operation)
    push(Completion);
}

void TraceWriter::push(const TraceEvent &Event) {
  uint64_t Head = Own.TraceHead.load(Relaxed);
  while (!Own.TraceEnded.load(Relaxed)) {
    if (Head - Own.TraceTail.load(std::memory_order_acquire) < TraceCapacity) {
      Own.Trace[Head % TraceCapacity] = Event;
      Own.TraceHead.store(Head + 1, std::memory_order_release);
      return;
    }
    if (now() - Call.left() > Patience)
      Own.TraceEnded = Call.entered();
    sched_yield();
  }
}

uint32_t TraceWriter::begin(const Operation &What) {
  if (!++LastOperation)
    ++LastOperation;
  push({Call.entered(), What.Communicator, LastOperation, What.Own, What.Peer,
        What.Tag, SiteIndex, What.Kind, false, 0});
  return LastOperation;
}

void TraceWriter::complete(uint32_t Number, int32_t Peer, int32_t Tag) {
  if (Completion.Operation) {
    Completion.More = true;
    push(Completion);
  }
  Completion = {Call.left(), Call.entered(),      Number, 0, Peer, Tag,
                SiteIndex,   EventKind::Complete, false,  0};
}

void TraceWriter::drop(uint32_t Number) {
  push({Call.left(), 0, Number, 0, 0, 0, SiteIndex, EventKind::Drop, false, 0});
}

void TraceWriter::joinJob(int Rank, int Size) {
  if (Own.WorldSize)
    return;
  for (const char *Name : {"SLURM_STEP_ID", "PMIX_NAMESPACE"})
    if (const char *Value = getenv(Name))
      Own.JobName = keepText(Value);
  Own.Rank = Rank;
  Own.WorldSize = Size;
  complete(begin({EventKind::Init, 0, Rank, 0, Size}));
}

void TraceWriter::leaveJob() {
  if (Own.WorldSize)
    complete(begin({EventKind::Finalize, 0, Own.Rank, 0, Own.WorldSize}));
}

} // namespace loopsmith::agent

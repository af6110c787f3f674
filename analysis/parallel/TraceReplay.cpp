// MPI delivers the messages with one communicator, source, destination and tag
// in the order in which they were sent and their receives were posted; and all
// members of a communicator call its collectives in one order. So counting is
// all that matching needs.
//
// Whatever may still learn something holds a message or a collective by a
// shared pointer. The observer is told when the last one lets go.

#include "analysis/parallel/TraceReplay.h"

#include "llvm/ADT/DenseMap.h"

#include <fcntl.h>
#include <list>
#include <map>
#include <queue>
#include <unistd.h>

namespace loopsmith {

using channel::EventKind;
using channel::TraceEvent;

/// These two bound the memory: the bytes of all ranks' buffers, and the parties
/// of open operations.
constexpr size_t BufferBytes = size_t(32) << 20, MostOpenParties = 1'500'000;

std::vector<TraceEvent> readEvents(const std::string &Path, uint64_t First,
                                   size_t Count) {
  // It is opened for each read, since there may be more ranks than descriptors.
  std::vector<TraceEvent> Events(Count);
  int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  ssize_t Bytes = pread(File, Events.data(), Count * sizeof(TraceEvent),
                        First * sizeof(TraceEvent));
  if (File >= 0)
    close(File);
  Events.resize(std::max<ssize_t>(Bytes, 0) / sizeof(TraceEvent));
  return Events;
}

namespace {

/// A communicator, and a rank in it.
using Mailbox = std::pair<uint64_t, int>;
/// With the source and the tag.
using Route = std::tuple<Mailbox, int, int>;

struct Transfer : Message {
  Mailbox To;
  int Source = 0;
  /// Its key among the mailbox's unreceived messages.
  std::pair<Instant, uint64_t> Sent;
};

struct Gathering : Collective {
  size_t Joined = 0;
  bool IsConsistent = true;
};

struct OpenOperation {
  TraceEvent Begin;
  /// One of these is set, but for a probe, or a receive with a wildcard.
  std::shared_ptr<Transfer> Carries;
  std::shared_ptr<Gathering> Joins;
};

struct RankState {
  std::vector<TraceEvent> Buffer;
  size_t Next = 0;
  uint64_t Read = 0;
  llvm::DenseMap<uint64_t, OpenOperation> Open;
  std::map<uint64_t, uint64_t> CollectivesSoFar;
  /// The call whose completions are being read, and what it has received.
  std::shared_ptr<CompletingCall> Call;
  std::vector<std::shared_ptr<Transfer>> Received;
};

class Replay {
public:
  Replay(ArrayRef<RankTrace> Ranks,
         llvm::function_ref<Instant(unsigned, Instant)> ToCommonTime,
         ReplayObserver &Observer)
      : Ranks(Ranks), ToCommonTime(ToCommonTime), Observer(Observer),
        States(Ranks.size()) {}

  ReplayResult run();

private:
  Instant timeOf(unsigned Rank, uint64_t Time) const {
    return ToCommonTime(Ranks[Rank].Clock, boundedTime(Time));
  }
  Party partyOf(unsigned Rank, const TraceEvent &Event) const;
  const TraceEvent *peek(unsigned Rank);
  std::shared_ptr<Transfer> newTransfer();
  std::shared_ptr<Transfer> match(const Route &Along, Party Transfer::*Side,
                                  Party Own);
  std::shared_ptr<Gathering> join(unsigned Rank, const TraceEvent &Event);
  void begin(unsigned Rank, const TraceEvent &Event);
  void complete(unsigned Rank, OpenOperation Done, const TraceEvent &Event);
  void cancel(const OpenOperation &Receive);
  void checkOrder(Transfer &Arrived) const;
  void apply(unsigned Rank, const TraceEvent &Event);

  ArrayRef<RankTrace> Ranks;
  llvm::function_ref<Instant(unsigned, Instant)> ToCommonTime;
  ReplayObserver &Observer;
  ReplayResult Result;
  size_t OpenParties = 0;
  uint64_t Sends = 0;
  std::vector<RankState> States;
  /// Either sends or receives that have no partner yet, the oldest first.
  std::map<Route, std::list<std::shared_ptr<Transfer>>> Unmatched;
  /// The sources of the messages that have been sent but not received.
  std::map<std::pair<Mailbox, std::pair<Instant, uint64_t>>, int> Unreceived;
  std::map<std::pair<uint64_t, uint64_t>, std::shared_ptr<Gathering>> Forming;
};

} // namespace

Party Replay::partyOf(unsigned Rank, const TraceEvent &Event) const {
  ArrayRef<unsigned> Sites = Ranks[Rank].Sites;
  return {Rank, Sites[Event.Site < Sites.size() ? Event.Site : 0],
          timeOf(Rank, Event.Time), nullptr};
}

const TraceEvent *Replay::peek(unsigned Rank) {
  constexpr size_t FewestEvents = 64, MostEvents = 8192;
  RankState &State = States[Rank];
  if (State.Next == State.Buffer.size()) {
    State.Buffer =
        readEvents(Ranks[Rank].Path, State.Read,
                   std::clamp(BufferBytes / sizeof(TraceEvent) / Ranks.size(),
                              FewestEvents, MostEvents));
    State.Read += State.Buffer.size();
    State.Next = 0;
  }
  return State.Buffer.empty() ? nullptr : &State.Buffer[State.Next];
}

std::shared_ptr<Transfer> Replay::newTransfer() {
  OpenParties += 2;
  return {new Transfer, [this](Transfer *Done) {
            if (Done->Sender.Began && Done->Receiver.Began)
              Observer.onMessage(*Done);
            else
              Result.Unmatched += Done->Receiver.Completed != nullptr;
            OpenParties -= 2;
            delete Done;
          }};
}

std::shared_ptr<Transfer> Replay::match(const Route &Along,
                                        Party Transfer::*Side, Party Own) {
  auto Queue = Unmatched.try_emplace(Along).first;
  std::list<std::shared_ptr<Transfer>> &Waiting = Queue->second;
  std::shared_ptr<Transfer> Found;
  if (Waiting.empty() || (*Waiting.front().*Side).Began) {
    Waiting.push_back(Found = newTransfer());
    std::tie(Found->To, Found->Source, std::ignore) = Along;
  } else {
    Found = Waiting.front();
    Waiting.pop_front();
    if (Waiting.empty())
      Unmatched.erase(Queue);
  }
  *Found.*Side = std::move(Own);
  return Found;
}

std::shared_ptr<Gathering> Replay::join(unsigned Rank,
                                        const TraceEvent &Event) {
  size_t Size = Event.Tag;
  std::pair Key(Event.Subject, States[Rank].CollectivesSoFar[Event.Subject]++);
  if (Size > Ranks.size() || size_t(Event.Own) >= Size)
    return nullptr;
  std::shared_ptr<Gathering> &Kept = Forming[Key];
  if (!Kept) {
    OpenParties += Size;
    Kept.reset(
        new Gathering{{Event.Kind, Event.Peer, std::vector<Party>(Size)}},
        [this](Gathering *Done) {
          if (Done->IsConsistent && Done->Joined == Done->Members.size())
            Observer.onCollective(*Done);
          OpenParties -= Done->Members.size();
          delete Done;
        });
  }
  std::shared_ptr<Gathering> Found = Kept;
  if (++Found->Joined >= Found->Members.size())
    Forming.erase(Key);
  Found->IsConsistent &=
      Found->Kind == Event.Kind && Found->Members.size() == Size &&
      size_t(Found->Root) < Size && !Found->Members[Event.Own].Began;
  if (!Found->IsConsistent)
    return nullptr;
  Found->Members[Event.Own] = partyOf(Rank, Event);
  return Found;
}

static Route routeOfReceive(const TraceEvent &Begin, const TraceEvent &Named) {
  return {{Begin.Subject, Begin.Own}, Named.Peer, Named.Tag};
}

void Replay::begin(unsigned Rank, const TraceEvent &Event) {
  OpenOperation New = {Event, nullptr, nullptr};
  if (Event.Kind == EventKind::Send) {
    New.Carries = match({{Event.Subject, Event.Peer}, Event.Own, Event.Tag},
                        &Transfer::Sender, partyOf(Rank, Event));
    Transfer &Sent = *New.Carries;
    Sent.Sent = {*Sent.Sender.Began, ++Sends};
    if (!Sent.Receiver.Completed)
      Unreceived[{Sent.To, Sent.Sent}] = Sent.Source;
  } else if (Event.Kind == EventKind::Receive) {
    if (Event.Peer != channel::Wildcard && Event.Tag != channel::Wildcard)
      New.Carries = match(routeOfReceive(Event, Event), &Transfer::Receiver,
                          partyOf(Rank, Event));
  } else if (Event.Kind != EventKind::Probe) {
    New.Joins = join(Rank, Event);
  }
  auto [Kept, IsNew] = States[Rank].Open.try_emplace(Event.Operation);
  Kept->second = std::move(New);
  OpenParties += IsNew;
}

void Replay::complete(unsigned Rank, OpenOperation Done,
                      const TraceEvent &Event) {
  RankState &State = States[Rank];
  switch (Done.Begin.Kind) {
  case EventKind::Send:
    Done.Carries->Sender.Completed = State.Call;
    return;
  case EventKind::Receive:
    if (!Done.Carries)
      Done.Carries = match(routeOfReceive(Done.Begin, Event),
                           &Transfer::Receiver, partyOf(Rank, Done.Begin));
    Done.Carries->Receiver.Completed = State.Call;
    Unreceived.erase({Done.Carries->To, Done.Carries->Sent});
    State.Received.push_back(std::move(Done.Carries));
    return;
  case EventKind::Probe: {
    // It waits like a receive, but leaves the message where it is.
    auto Queue = Unmatched.find(routeOfReceive(Done.Begin, Event));
    if (Queue == Unmatched.end() || !Queue->second.front()->Sender.Began)
      return;
    Message Seen = {Queue->second.front()->Sender, partyOf(Rank, Done.Begin)};
    Seen.Sender.Completed = nullptr;
    Seen.Receiver.Completed = State.Call;
    return Observer.onMessage(Seen);
  }
  default:
    if (Done.Joins)
      Done.Joins->Members[Done.Begin.Own].Completed = State.Call;
  }
}

void Replay::cancel(const OpenOperation &Receive) {
  Unreceived.erase({Receive.Carries->To, Receive.Carries->Sent});
  auto Queue = Unmatched.find(routeOfReceive(Receive.Begin, Receive.Begin));
  if (Queue == Unmatched.end())
    return;
  if (auto It = llvm::find(Queue->second, Receive.Carries);
      It != Queue->second.end())
    Queue->second.erase(It);
  if (Queue->second.empty())
    Unmatched.erase(Queue);
}

void Replay::checkOrder(Transfer &Arrived) const {
  constexpr unsigned MostLooks = 16;
  auto It = Unreceived.lower_bound({Arrived.To, {INT64_MIN, 0}});
  for (unsigned Looks = 0;
       Arrived.Sender.Began && Looks < MostLooks && It != Unreceived.end() &&
       It->first < std::pair(Arrived.To, Arrived.Sent);
       ++It, ++Looks) {
    Arrived.Overtook = It->second == Arrived.Source ? Message::SameSource
                                                    : Message::OtherSource;
    if (Arrived.Overtook == Message::SameSource)
      return;
  }
}

void Replay::apply(unsigned Rank, const TraceEvent &Event) {
  if (Event.Kind < EventKind::Complete)
    return begin(Rank, Event);
  RankState &State = States[Rank];
  bool Completes = Event.Kind == EventKind::Complete;
  if (Completes && !State.Call) {
    Party Own = partyOf(Rank, Event);
    State.Call.reset(new CompletingCall{Rank, Own.Site,
                                        timeOf(Rank, Event.Subject), *Own.Began,
                                        std::nullopt},
                     [this](CompletingCall *Done) {
                       Observer.onCall(*Done);
                       delete Done;
                     });
  }
  if (auto It = State.Open.find(Event.Operation); It != State.Open.end()) {
    OpenOperation Done = std::move(It->second);
    State.Open.erase(It);
    --OpenParties;
    if (Completes)
      complete(Rank, std::move(Done), Event);
    else if (Done.Begin.Kind == EventKind::Receive && Done.Carries)
      cancel(Done);
  }
  if (!Completes || Event.More)
    return;
  for (const std::shared_ptr<Transfer> &Arrived : State.Received)
    checkOrder(*Arrived);
  State.Received.clear();
  State.Call.reset();
}

ReplayResult Replay::run() {
  using Turn = std::pair<Instant, unsigned>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> Turns;
  Instant End = INT64_MAX;
  auto Enqueue = [&](unsigned Rank) {
    if (const TraceEvent *Event = peek(Rank))
      Turns.emplace(timeOf(Rank, Event->Time), Rank);
  };
  Result.Spans.resize(Ranks.size());
  for (unsigned Rank = 0; Rank < Ranks.size(); ++Rank) {
    if (const TraceEvent *First = peek(Rank))
      Result.Spans[Rank].first = Result.Spans[Rank].second =
          timeOf(Rank, First->Time);
    if (Ranks[Rank].Ended)
      End = std::min(End, timeOf(Rank, *Ranks[Rank].Ended));
    Enqueue(Rank);
  }
  while (!Turns.empty() && Turns.top().first <= End && !Result.RanOutOfRoom) {
    auto [Time, Rank] = Turns.top();
    Turns.pop();
    apply(Rank, States[Rank].Buffer[States[Rank].Next++]);
    Result.Spans[Rank].second = std::max(Result.Spans[Rank].second, Time);
    Result.RanOutOfRoom = OpenParties > MostOpenParties;
    Enqueue(Rank);
  }
  States.clear();
  Unmatched.clear();
  Forming.clear();
  return Result;
}

ReplayResult
replayTraces(ArrayRef<RankTrace> Ranks,
             llvm::function_ref<Instant(unsigned, Instant)> ToCommonTime,
             ReplayObserver &Observer) {
  return Replay(Ranks, ToCommonTime, Observer).run();
}

} // namespace loopsmith

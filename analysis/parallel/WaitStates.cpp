// A call waits from its start until the last of its partners has begun, and
// never for longer than it lasts. A call that completes several operations, as
// MPI_Waitall does, is charged once, for the partner that came last.

#include "analysis/parallel/WaitStates.h"
#include "analysis/experiment/ParallelProfile.h"

namespace loopsmith {

using channel::EventKind;

namespace {

/// In the order of WaitPatterns.
enum Pattern {
  LateSender,
  WrongOrderSameSource,
  WrongOrderOtherSource,
  LateReceiver,
  AtBarrier,
  AtPgasBarrier,
  AtAllToAll,
  LateBroadcast,
  EarlyReduce,
  EarlyScan,
  AtInit,
  AtFinalize,
  BarrierCompletion,
  AllToAllCompletion
};

class WaitFinder final : public ReplayObserver {
public:
  WaitFinder(ArrayRef<Instant> CountingSince, WaitSums &Sums)
      : CountingSince(CountingSince), Sums(Sums) {}

  void onMessage(const Message &Done) override;
  void onCollective(const Collective &Done) override;
  void onCall(const CompletingCall &Done) override;

private:
  void waitForAll(const Collective &Done, Pattern Kind);
  void addCompletion(const Collective &Done, Pattern Kind);
  /// Returns the seconds that count.
  double add(unsigned Kind, const CompletingCall &Call, Instant From,
             Instant Until);

  ArrayRef<Instant> CountingSince;
  WaitSums &Sums;
};

} // namespace

static void waitFor(const Party &Waiting, const Party &Late, Pattern Kind) {
  CompletingCall *Call = Waiting.Completed.get();
  if (Call &&
      *Late.Began > (Call->Latest ? Call->Latest->Until : Call->Entered))
    Call->Latest = {Kind, Late.Rank, Late.Site, *Late.Began};
}

static const Party &lastToBegin(ArrayRef<Party> Members) {
  return *llvm::max_element(Members, [](const Party &A, const Party &B) {
    return A.Began < B.Began;
  });
}

void WaitFinder::onMessage(const Message &Done) {
  waitFor(Done.Receiver, Done.Sender,
          Done.Overtook == Message::InOrder      ? LateSender
          : Done.Overtook == Message::SameSource ? WrongOrderSameSource
                                                 : WrongOrderOtherSource);
  // A send that ended before the receive began did not need it.
  if (Done.Sender.Completed &&
      *Done.Receiver.Began < Done.Sender.Completed->Left)
    waitFor(Done.Sender, Done.Receiver, LateReceiver);
}

void WaitFinder::waitForAll(const Collective &Done, Pattern Kind) {
  const Party &Last = lastToBegin(Done.Members);
  for (const Party &Member : Done.Members)
    waitFor(Member, Last, Kind);
}

/// The time that members stay after the first has left.
void WaitFinder::addCompletion(const Collective &Done, Pattern Kind) {
  Instant FirstOut = INT64_MAX;
  for (const Party &Member : Done.Members) {
    // The call that ends a nonblocking one may be waiting for other things.
    if (!Member.Completed || Member.Completed->Entered != Member.Began)
      return;
    FirstOut = std::min(FirstOut, Member.Completed->Left);
  }
  FirstOut = std::max(FirstOut, *lastToBegin(Done.Members).Began);
  for (const Party &Member : Done.Members)
    add(Kind, *Member.Completed, FirstOut, Member.Completed->Left);
}

void WaitFinder::onCollective(const Collective &Done) {
  ArrayRef<Party> Members = Done.Members;
  switch (Done.Kind) {
  case EventKind::Barrier:
    waitForAll(Done, AtBarrier);
    return addCompletion(Done, BarrierCompletion);
  case EventKind::AllToAll:
    waitForAll(Done, AtAllToAll);
    return addCompletion(Done, AllToAllCompletion);
  case EventKind::PgasBarrier:
    return waitForAll(Done, AtPgasBarrier);
  case EventKind::Init:
    return waitForAll(Done, AtInit);
  case EventKind::Finalize:
    return waitForAll(Done, AtFinalize);
  case EventKind::FromRoot:
    for (const Party &Member : Members)
      waitFor(Member, Members[Done.Root], LateBroadcast);
    return;
  case EventKind::ToRoot:
    return waitFor(Members[Done.Root], lastToBegin(Members), EarlyReduce);
  case EventKind::Scan: {
    const Party *Last = &Members.front();
    for (const Party &Member : Members) {
      waitFor(Member, *Last, EarlyScan);
      Last = Member.Began > Last->Began ? &Member : Last;
    }
    return;
  }
  default:
    return;
  }
}

double WaitFinder::add(unsigned Kind, const CompletingCall &Call, Instant From,
                       Instant Until) {
  double Seconds =
      (std::min(Until, Call.Left) - std::max(From, CountingSince[Call.Rank])) /
      1e9;
  if (Seconds <= 0)
    return 0;
  WaitSum &Sum = Sums[{Call.Site, WaitPatterns[Kind]}];
  Sum.Seconds += Seconds;
  ++Sum.Instances;
  Sum.ByRank[Call.Rank] += Seconds;
  return Seconds;
}

void WaitFinder::onCall(const CompletingCall &Done) {
  if (!Done.Latest)
    return;
  auto [Kind, LateRank, LateSite, Until] = *Done.Latest;
  if (double Seconds = add(Kind, Done, Done.Entered, Until); Seconds > 0) {
    WaitSum &Sum = Sums[{Done.Site, WaitPatterns[Kind]}];
    Sum.ByLateRank[LateRank] += Seconds;
    Sum.ByLateSite[LateSite] += Seconds;
  }
}

TracedJob findWaitStates(ArrayRef<RankTrace> Ranks, const ClockOffsets &Clocks,
                         WaitSums &Sums) {
  auto ToCommonTime = [&](unsigned Clock, Instant Time) {
    return Clocks.toCommonTime(Clock, Time);
  };
  std::vector<Instant> Since;
  for (const RankTrace &Rank : Ranks)
    Since.push_back(ToCommonTime(Rank.Clock, Rank.CountingSince));
  WaitFinder Finder(Since, Sums);
  TracedJob Job = {replayTraces(Ranks, ToCommonTime, Finder)};
  for (auto [Span, Start] : llvm::zip(Job.Replayed.Spans, Since))
    Job.Seconds +=
        std::max<Instant>(Span.second - std::max(Span.first, Start), 0) / 1e9;
  return Job;
}

} // namespace loopsmith

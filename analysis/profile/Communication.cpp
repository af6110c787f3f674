#include "analysis/profile/Communication.h"

#include "postlink/sample/AgentChannel.h"

#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;

namespace loopsmith {

/// A rank that had been in one call for so long when the job ended is named.
constexpr double StuckSeconds = 0.1;
/// Waits with less of the ranks' time are not listed.
constexpr double SmallestWait = 1e-4;

/// Copies that inlining or unrolling made of one call count as one.
unsigned Communication::indexOf(const RecordedSite &Site,
                                const CodeMap::Translation &ToOwn) {
  CodePlace Own = ToOwn(Site.Place);
  auto [Known, IsNewPlace] = ByPlace.try_emplace({Site.Name, Own});
  if (!IsNewPlace)
    return Known->second;
  SourcePlace Place = Code.placeOfCall(Own, Site.Name);
  auto [It, IsNew] =
      ByLine.try_emplace({Site.Name, Place.Line ? Place.File : Place.Module,
                          Place.Line ? Place.Line : Own.second},
                         Sites.size());
  if (IsNew) {
    CallSite &New = Sites.emplace_back();
    New.Name = Site.Name;
    New.Place = std::move(Place);
    New.IsRemoteAccess = Site.Kind == channel::SiteKind::RemoteAccess;
  }
  return Known->second = It->second;
}

std::string Communication::describe(unsigned Site) const {
  return Sites[Site].Name + " at " + describePlace(Sites[Site].Place);
}

void Communication::add(const SampledRun &Record, const AgentReport &Report,
                        const CodeMap::Translation &ToOwn, StringRef Stem) {
  RankTrace Trace;
  std::map<unsigned, double> OwnSeconds;
  for (const RecordedSite &Site : Report.Sites) {
    bool IsCall = Site.Kind <= channel::SiteKind::RemoteAccess;
    Trace.Sites.push_back(indexOf(IsCall ? Site : Report.Sites[0], ToOwn));
    if (!IsCall || Trace.Sites.size() == 1 || !Site.Calls)
      continue;
    CallSite &Sum = Sites[Trace.Sites.back()];
    Sum.Calls += Site.Calls;
    Sum.SmallCalls += Site.SmallCalls;
    if (Site.Bytes)
      Sum.Bytes = Sum.Bytes.value_or(0) + *Site.Bytes;
    OwnSeconds[Trace.Sites.back()] += Site.Seconds;
  }
  for (const auto &[Site, Seconds] : Report.Unfinished) {
    ++Sites[Trace.Sites[Site]].Calls;
    OwnSeconds[Trace.Sites[Site]] += Seconds;
    if (Seconds > StuckSeconds && Site != Report.AbortSite)
      Stuck[Trace.Sites[Site]].push_back(Report.Rank);
  }
  for (const auto &[Index, Seconds] : OwnSeconds) {
    CallSite &Sum = Sites[Index];
    ++Sum.Processes;
    Sum.Seconds += Seconds;
    Sum.SlowestSeconds = std::max(Sum.SlowestSeconds, Seconds);
  }
  if (Report.AbortSite)
    Aborts.push_back(formatv("rank {0} called {1}, with code {2}", Report.Rank,
                             describe(Trace.Sites[Report.AbortSite]),
                             Report.AbortCode));
  HasUnknownMpi |= Report.HasUnknownMpi;
  if (!Report.WorldSize)
    return;
  if (Report.Trace)
    Trace.Path = traceFile(Stem, *Report.Trace);
  Trace.Clock = Clocks.try_emplace(Record.Clock, Clocks.size()).first->second;
  Trace.Epoch = -Record.ClockToEpoch * 1e9;
  Trace.CountingSince = Record.CountingSince * 1e9;
  if (Report.TraceEnded)
    Trace.Ended = *Report.TraceEnded * 1e9;
  Jobs[{Report.JobName, Report.WorldSize}][Report.Rank].push_back(
      {std::move(Trace), Record.Host, Record.Saved});
}

void Communication::analyzeJob(ArrayRef<const Member *> Members,
                               Experiment &Run) {
  std::vector<RankTrace> Ranks;
  for (const Member *Each : Members)
    Ranks.push_back(Each->Trace);
  ClockOffsets Offsets(Ranks);
  TracedJob Job = findWaitStates(Ranks, Offsets, Waits);
  TracedSeconds += Job.Seconds;

  bool IsCut = Job.Replayed.RanOutOfRoom ||
               llvm::any_of(Ranks, [](auto &Rank) { return bool(Rank.Ended); });
  std::map<StringRef, NodeTime *> Nodes;
  for (NodeTime &Node : Run.Parallel.Nodes)
    Nodes[Node.Host] = &Node;
  for (auto [Each, Span] : llvm::zip(Members, Job.Replayed.Spans)) {
    const RankTrace &Rank = Each->Trace;
    Instant Saved = Each->Saved * 1e9;
    Instant Common = Offsets.toCommonTime(Rank.Clock, Saved);
    if (IsCut)
      UntracedSeconds += std::max<Instant>(Common - Span.second, 0) / 1e9;
    if (Nodes.size() == 1)
      continue;
    NodeTime &Node = *Nodes[Each->Host];
    Node.ClockOffset = ((Saved - Rank.Epoch) - (Common - Ranks[0].Epoch)) / 1e9;
    if (std::optional<Instant> Doubt = Offsets.uncertainty(Rank.Clock))
      Node.ClockUncertainty = *Doubt / 1e9;
  }
  if (Job.Replayed.Unmatched && !IsCut &&
      Run.Result.Ending != ProcessResult::Stopped && !Run.isPartial())
    Run.Warnings.push_back(
        formatv("no send was seen for {0} received messages, so some waits may "
                "be missed or misplaced",
                Job.Replayed.Unmatched));
}

void Communication::analyzeJobs(int Size, Roster &Ranks, Experiment &Run) {
  Run.Parallel.Ranks = std::max<unsigned>(Run.Parallel.Ranks, Size);
  if (Ranks.size() < size_t(Size)) {
    if (Run.Gaps.empty())
      Run.Gaps.push_back(formatv(
          "only {0} of {1} ranks were seen in MPI, so wait states are "
          "unknown{2}",
          Ranks.size(), Size,
          Run.Launcher.empty() ? "; for ranks on other nodes, use --launcher"
                               : ""));
    return;
  }
  auto Start = [](const Member &Each) -> Instant {
    auto First = readEvents(Each.Trace.Path, 0, 1);
    return First.empty() ? INT64_MAX
                         : boundedTime(First[0].Time) - Each.Trace.Epoch;
  };
  for (auto &[Rank, Members] : Ranks)
    llvm::stable_sort(Members, [&](const Member &A, const Member &B) {
      return Start(A) < Start(B);
    });
  for (size_t Turn = 0; Turn < Ranks[0].size(); ++Turn) {
    std::vector<const Member *> Job;
    for (const auto &[Rank, Members] : Ranks)
      if (Turn < Members.size() && Start(Members[Turn]) != INT64_MAX)
        Job.push_back(&Members[Turn]);
    if (Job.size() == Ranks.size())
      analyzeJob(Job, Run);
    else
      Run.Warnings.emplace_back("wait states are unknown, since the traces of "
                                "some ranks are missing");
  }
}

static unsigned largest(const std::map<unsigned, double> &Seconds) {
  return llvm::max_element(Seconds, llvm::less_second())->first;
}

void Communication::summarize(Experiment &Run) {
  ParallelProfile &Profile = Run.Parallel;
  if (!Aborts.empty())
    Run.Gaps.insert(Run.Gaps.begin(), Aborts.front());
  for (auto &[Job, Ranks] : Jobs)
    analyzeJobs(Job.second, Ranks, Run);
  for (const auto &[Site, Ranks] : Stuck)
    Run.Warnings.push_back(formatv(
        "when last seen, rank {0}{1} had not returned from {2}", Ranks[0],
        Ranks.size() > 1 ? formatv(" and {0} more", Ranks.size() - 1).str()
                         : "",
        describe(Site)));
  if (HasUnknownMpi)
    Run.Warnings.emplace_back(
        "this MPI is compatible with neither Open MPI nor "
        "MPICH, so bytes and wait states are unknown");
  if (TracedSeconds > 0)
    Profile.TracedShare = TracedSeconds / (TracedSeconds + UntracedSeconds);
  if (UntracedSeconds > 0)
    Run.Warnings.push_back(formatv(
        "wait states cover only the first {0:p0} of the run, where a trace was "
        "full; raise --trace-limit, or make room on the disk",
        Profile.TracedShare.value_or(0)));

  for (const auto &[Key, Sum] : Waits) {
    if (Sum.Seconds < SmallestWait * TracedSeconds)
      continue;
    WaitState &New = Profile.WaitStates.emplace_back();
    New.Rule = Key.second;
    New.Call = Sites[Key.first].Name;
    New.Place = Sites[Key.first].Place;
    New.Seconds = Sum.Seconds;
    New.Instances = Sum.Instances;
    New.WaitingRank = largest(Sum.ByRank);
    if (!Sum.ByLateRank.empty()) {
      New.LateRank = largest(Sum.ByLateRank);
      New.LatePlace = Sites[largest(Sum.ByLateSite)].Place;
    }
  }
  llvm::copy_if(Sites, std::back_inserter(Profile.CallSites),
                [](const CallSite &Site) { return Site.Calls > 0; });
  auto Longer = [](auto &A, auto &B) { return A.Seconds > B.Seconds; };
  llvm::stable_sort(Profile.WaitStates, Longer);
  llvm::stable_sort(Profile.CallSites, Longer);
}

} // namespace loopsmith

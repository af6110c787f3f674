#include "analysis/parallel/ClockOffsets.h"

#include <cmath>

namespace loopsmith {

using channel::EventKind;

/// Ranks leave MPI_Init within this time of each other.
constexpr Instant InitSpread = 10'000'000;
/// These two bound the memory and the time, with thousands of nodes.
constexpr size_t MostBounds = 2'000'000, MostRounds = 64;

/// For each pair of clocks, the least time from a cause on the first to its
/// effect on the second.
using Delays = std::map<std::pair<unsigned, unsigned>, Instant>;

/// Stretches are a second long at first, and then a fortieth of the run so far.
size_t ClockOffsets::stretchOf(Instant Guessed) const {
  constexpr double Even = 40;
  double Seconds = std::max<Instant>(Guessed - Start, 0) / 1e9;
  return Seconds < Even ? Seconds : Even * (1 + std::log(Seconds / Even));
}

class ClockOffsets::Observer final : public ReplayObserver {
public:
  Observer(const ClockOffsets &Offsets, ArrayRef<RankTrace> Ranks)
      : Offsets(Offsets), Ranks(Ranks) {}

  void onMessage(const Message &Done) override {
    if (Done.Receiver.Completed)
      note(Ranks[Done.Sender.Rank].Clock, *Done.Sender.Began,
           Ranks[Done.Receiver.Rank].Clock, Done.Receiver.Completed->Left);
  }

  void onCollective(const Collective &Done) override {
    if (Done.Kind != EventKind::Barrier &&
        Done.Kind != EventKind::PgasBarrier && Done.Kind != EventKind::AllToAll)
      return;
    // By clock: the last to enter and the first to leave.
    std::map<unsigned, std::pair<Instant, Instant>> Edges;
    for (const Party &Member : Done.Members) {
      auto &[Entered, Left] =
          Edges.try_emplace(Ranks[Member.Rank].Clock, INT64_MIN, INT64_MAX)
              .first->second;
      if (!Member.Completed)
        return;
      Entered = std::max(Entered, *Member.Began);
      Left = std::min(Left, Member.Completed->Left);
    }
    const auto &[Hub, AtHub] = *Edges.begin();
    for (const auto &[Clock, Edge] : Edges) {
      note(Hub, AtHub.first, Clock, Edge.second);
      note(Clock, Edge.first, Hub, AtHub.second);
    }
  }

  std::vector<Delays> ByStretch;

private:
  void note(unsigned From, Instant Cause, unsigned To, Instant Effect) {
    if (From == To || Count == MostBounds)
      return;
    size_t Stretch = Offsets.stretchOf(Effect);
    ByStretch.resize(std::max(ByStretch.size(), Stretch + 1));
    auto [It, IsNew] = ByStretch[Stretch].try_emplace({From, To}, INT64_MAX);
    It->second = std::min(It->second, Effect - Cause);
    Count += IsNew;
  }

  const ClockOffsets &Offsets;
  ArrayRef<RankTrace> Ranks;
  size_t Count = 0;
};

/// Moves clocks forward until no delay is negative, then all back so far that
/// \p Fixed has not moved.
static void relax(const Delays &Least, unsigned Fixed,
                  std::map<unsigned, Instant> &Added) {
  bool Moved = true;
  for (size_t Round = 0; Moved && Round < MostRounds; ++Round) {
    Moved = false;
    for (const auto &[Pair, Delay] : Least)
      if (Instant Needed = Added[Pair.first] - Delay;
          Added[Pair.second] < Needed) {
        Added[Pair.second] = Needed;
        Moved = true;
      }
  }
  Instant Drift = Added[Fixed];
  for (auto &[Clock, Amount] : Added)
    Amount -= Drift;
}

ClockOffsets::ClockOffsets(ArrayRef<RankTrace> Ranks) {
  // A trace starts with the two events of MPI_Init.
  auto LeftInit = [](const RankTrace &Rank) -> Instant {
    auto Events = readEvents(Rank.Path, 1, 1);
    return Events.empty() ? 0 : boundedTime(Events[0].Time);
  };
  Start = LeftInit(Ranks[0]);
  std::map<unsigned, Instant> Added;
  for (const RankTrace &Rank : Ranks) {
    if (!Added.emplace(Rank.Clock, 0).second)
      continue;
    Instant ByDay = Ranks[0].Epoch - Rank.Epoch,
            ByInit = Start - LeftInit(Rank);
    Guesses[Rank.Clock] =
        std::abs(ByDay - ByInit) < InitSpread ? ByDay : ByInit;
  }
  if (Guesses.size() == 1)
    return;

  Observer Bounds(*this, Ranks);
  replayTraces(
      Ranks,
      [&](unsigned Clock, Instant Time) { return Time + Guesses[Clock]; },
      Bounds);
  // What later stretches tell serves the earlier ones that have no messages.
  for (const Delays &Least : llvm::reverse(Bounds.ByStretch))
    relax(Least, Ranks[0].Clock, Added);
  for (const Delays &Least : Bounds.ByStretch) {
    relax(Least, Ranks[0].Clock, Added);
    Corrections.push_back(Added);
    for (const auto &[Pair, There] : Least)
      if (auto Back = Least.find({Pair.second, Pair.first});
          Back != Least.end()) {
        Instant &Shortest =
            RoundTrips.try_emplace(Pair.first, INT64_MAX).first->second;
        Shortest = std::min(Shortest, std::abs(There + Back->second));
      }
  }
}

Instant ClockOffsets::toCommonTime(unsigned Clock, Instant Time) const {
  Time += Guesses.at(Clock);
  if (Corrections.empty())
    return Time;
  return Time +
         Corrections[std::min(stretchOf(Time), Corrections.size() - 1)].at(
             Clock);
}

std::optional<Instant> ClockOffsets::uncertainty(unsigned Clock) const {
  auto Found = RoundTrips.find(Clock);
  return Found == RoundTrips.end() ? std::nullopt
                                   : std::optional(Found->second);
}

} // namespace loopsmith

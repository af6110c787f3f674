#include "assist/optimize/inplace/Race.h"

#include "llvm/ADT/bit.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <random>

namespace loopsmith::assist {

using race::Record;
using race::RegionPlan;

VersionSet Lane::field() const {
  VersionSet Field = 0;
  for (size_t Each = 1; Each < Versions.size(); ++Each)
    if (const TriedCandidate &Log = Versions[Each].Log;
        !Log.isRejected() || Log.MayOnlyRound)
      Field |= VersionSet(1) << Each;
  return Field;
}

static std::string describeDifference(const Lane::Part &Part,
                                      const Record &Found) {
  if (Part.Bytes == 1)
    return llvm::formatv(
        "it leaves other data in '{0}', from byte {1} of what is written there",
        Part.Name, Found.Number);
  return llvm::formatv("it leaves {0:e16} instead of {1:e16} in '{2}', at "
                       "number {3} of those written there",
                       Found.Second, Found.First, Part.Name,
                       Found.Number / Part.Bytes + 1);
}

namespace {

/// For each lane, the versions that run together.
using Group = std::vector<VersionSet>;

class Race {
public:
  Race(Bench &Runner, RaceFolder &Folder, const Build &Built,
       llvm::MutableArrayRef<Lane> Lanes, const RaceRules &Rules)
      : Runner(Runner), Folder(Folder), Built(Built), Lanes(Lanes),
        Rules(Rules), Start(monotonicSeconds()), Replayed(Lanes.size()),
        Refused(Lanes.size()) {
    results::Tolerance Allowed =
        Runner.Options.Allowed.value_or(results::Tolerance());
    Wanted.RelativeTolerance = Allowed.Relative;
    Wanted.AbsoluteTolerance = Allowed.Absolute;
    Wanted.MostStateBytes = Runner.Options.StateMegabytes * 1e6;
    Wanted.TracksHeap = Rules.TracksHeap;
  }

  Error run() {
    Groups = {Group(Lanes.size(), ~VersionSet(0))};
    while (!Groups.empty() && elapsed() < Rules.LatestSeconds) {
      if (!steer()) {
        endGroup();
        continue;
      }
      if (Error Failed = runOnce())
        return Failed;
    }
    return Error::success();
  }

private:
  double elapsed() const { return monotonicSeconds() - Start; }

  void endGroup() {
    Groups.pop_back();
    GroupStart = elapsed();
  }

  /// Sets the plan from the standings. Returns whether any lane needs the
  /// program to run on.
  bool steer() {
    const unsigned FirstRounds = Rules.KeepsAll ? 4 : 2;
    double Spent = elapsed() - GroupStart;
    bool GoesOn = false;
    for (auto [Number, Each] : llvm::enumerate(Lanes)) {
      VersionSet Field = Each.field() & Groups.back()[Number],
                 Open = Rules.Undecided(Each) & Field;
      // Versions may differ in a later phase of the run.
      if (Spent < Rules.LeastSeconds && !SawEnd)
        Open |= Field &
                (Rules.KeepsAll ? Field
                                : VersionSet(1) << Each.Table.fastest(Field));
      // The replays of one nest hold up the next, which must still get its
      // proof.
      bool Replays = Each.Plan.Mode == RegionPlan::Replay;
      bool IsLate = (Spent > Rules.MostSeconds / Groups.size() &&
                     !(Replays && Rules.KeepsAll && Rules.Undecided(Each))) ||
                    (Replays && Each.Table.seconds() > Each.MostSeconds);
      for (unsigned Version = 1; IsLate && Version < Each.Versions.size();
           ++Version)
        if (Each.Table.rounds(Version) >= FirstRounds)
          Open &= ~(VersionSet(1) << Version);
      RegionPlan &Own = Wanted.Regions[Number] = Each.Plan;
      Own.Active = Open | 1 | VersionSet(1) << Each.Table.fastest(Field);
      if (!Open)
        Own.Mode = RegionPlan::Idle;

      GoesOn |= Open != 0;
    }
    return GoesOn;
  }

  void reject(unsigned Number, unsigned Version, TriedCandidate::Kind Why,
              const std::string &Cause) {
    if (Number >= Lanes.size() || Version >= Lanes[Number].Versions.size())
      return;
    TriedCandidate &Log = Lanes[Number].Versions[Version].Log;
    if (Log.isRejected() && !Log.MayOnlyRound)
      return;
    Log.reject(Why, Cause);
    Log.MayOnlyRound = false;
    HasCulprit = true;
  }

  void stopReplays(unsigned Number, const std::string &Cause) {
    Lanes[Number].WhyUnchecked = Cause;
    Lanes[Number].Plan.HasState = false;
    Lanes[Number].Plan.Mode = RegionPlan::Alternate;
  }

  void noteRefusal(const Record &Each) {
    constexpr unsigned Patience = 3;
    Lane &Own = Lanes[Each.Region];
    Own.WhyUnchecked =
        Each.Is == Record::Varies
            ? "it gives other results each time it runs from the same state"
        : Each.Is == Record::Unknown
            ? "the extent of what it writes is not known when it starts"
            : llvm::formatv("its saved state would take {0:f0} MB; "
                            "--state-memory allows more",
                            std::ceil(Each.Number / 1e6))
                  .str();
    if (!Replayed[Each.Region] && ++Refused[Each.Region] >= Patience)
      Own.Plan.Mode = RegionPlan::Alternate;
  }

  void take(unsigned Process, const Record &Each) {
    if (Each.Region >= Lanes.size() ||
        Each.Version >= Lanes[Each.Region].Versions.size())
      return;
    Lane &Own = Lanes[Each.Region];
    Lane::Entrant &Version = Own.Versions[Each.Version];
    Lane::Part Part =
        Each.Part < Own.Parts.size() ? Own.Parts[Each.Part] : Lane::Part();
    switch (Each.Is) {
    case Record::Turn:
      ++Turns;
      Own.Reached = std::max(Own.Reached, Each.Second);
      return Own.Table.add(Runs, Each.Number, Process, Each.Version,
                           Each.First);
    case Record::Agrees:
      Replayed[Each.Region] = true;
      ++Version.Log.Checks;
      Version.Log.ComparedBytes =
          std::max<uint64_t>(Version.Log.ComparedBytes, Each.Number);
      Version.Deviation = std::max(Version.Deviation, Each.First);
      return;
    case Record::Rounds:
      if (!Version.Log.isRejected()) {
        Version.Log.reject(TriedCandidate::WrongOutput,
                           describeDifference(Part, Each));
        Version.Log.MayOnlyRound = !Runner.Options.Allowed;
      }
      return;
    case Record::Differs:
      return reject(Each.Region, Each.Version, TriedCandidate::WrongOutput,
                    describeDifference(Part, Each));
    case Record::WritesOutside:
      return reject(Each.Region, Each.Version, TriedCandidate::WrongOutput,
                    "it writes out of bounds, next to '" + Part.Name + "'");
    case Record::Spoiled:
      Spoiled = Each.Region;
      return;
    case Record::Unknown:
    case Record::TooLarge:
    case Record::Varies:
      return noteRefusal(Each);
    default:
      return;
    }
  }

  /// A process hangs if it shows the same version running for too long.
  bool findHang() {
    for (const auto &[Process, Now] : Folder.statuses()) {
      auto &[Serial, Since] = Watched[Process];
      if (std::exchange(Serial, Now.Serial) != Now.Serial)
        Since = elapsed();
      if (Now.Serial % 2 && Now.Limit > 0 && elapsed() - Since > Now.Limit)
        Hanging = {Process, Now};
    }
    return Hanging.has_value();
  }

  Error runOnce() {
    // Working out the standings takes a core from the program.
    constexpr double LookSeconds = 0.05;
    Wanted.Seed = std::random_device()();
    ++Runs;
    Watched.clear();
    Hanging.reset();
    Spoiled.reset();
    HasCulprit = false;
    size_t TurnsBefore = Turns;
    double Began = elapsed(), LastLook = Began;
    bool WasStopped = false;
    Expected<std::string> Failure = Folder.run(
        Runner, Built, Rules.Input, Rules.Threads, Wanted,
        [&](unsigned Process, const Record &Each) { take(Process, Each); },
        [&] {
          if (elapsed() - LastLook < LookSeconds)
            return false;
          WasStopped =
              !steer() || findHang() || elapsed() > Rules.LatestSeconds;
          LastLook = elapsed();
          return WasStopped;
        });
    if (!Failure)
      return Failure.takeError();

    // Another node's status may only have looked stuck.
    if (Hanging &&
        Folder.statuses()[Hanging->first].Serial != Hanging->second.Serial)
      return Error::success();
    if (Hanging || Spoiled || !Failure->empty()) {
      GroupStart += elapsed() - Began;
      blame(*Failure);
    } else if (!WasStopped) {
      SawEnd = true;
      if (Turns == TurnsBefore && !HasCulprit)
        endGroup();
    }
    return Error::success();
  }

  void blame(std::string Cause) {
    std::set<std::pair<unsigned, unsigned>> Running;
    if (Hanging) {
      const race::Status &Stuck = Hanging->second;
      Running.emplace(Stuck.Region, Stuck.Version);
      Cause = llvm::formatv("it was stopped after {0:f1} s in one instance",
                            Stuck.Limit);
    } else if (Spoiled) {
      Cause = "it changes memory that the nest only reads";
    } else {
      for (const auto &[Process, Last] : Folder.statuses())
        if (Last.Serial % 2 || Last.IsInState)
          Running.emplace(Last.Region, Last.IsInState ? 0 : Last.Version);
    }
    if (Running.size() == 1) {
      auto [Number, Version] = *Running.begin();
      if (Version)
        return reject(Number, Version, TriedCandidate::FailedRun, Cause);
      if (Number < Lanes.size() && !Replayed[Number] &&
          Lanes[Number].Plan.HasState && !HasCulprit)
        return stopReplays(
            Number, "when it was run again from its saved state, " + Cause);
    }
    if (!HasCulprit)
      split(Cause);
  }

  /// Of the versions that have run, the one that is left is the culprit.
  void split(const std::string &Cause) {
    Group Whole = Groups.back();
    std::vector<std::pair<unsigned, unsigned>> Suspects;
    for (auto [Number, Each] : llvm::enumerate(Lanes))
      for (VersionSet Rest = Each.field() & Whole[Number]; Rest;
           Rest &= Rest - 1)
        Suspects.emplace_back(Number, llvm::countr_zero(Rest));
    endGroup();
    if (Suspects.size() == 1)
      reject(Suspects[0].first, Suspects[0].second,
             Spoiled ? TriedCandidate::WrongOutput : TriedCandidate::FailedRun,
             Cause);
    if (Suspects.size() < 2)
      return;
    Groups.resize(Groups.size() + 2, Group(Lanes.size()));
    for (auto [Index, Each] : llvm::enumerate(Suspects))
      Groups.rbegin()[2 * Index / Suspects.size()][Each.first] |=
          VersionSet(1) << Each.second;
  }

  Bench &Runner;
  RaceFolder &Folder;
  const Build &Built;
  llvm::MutableArrayRef<Lane> Lanes;
  const RaceRules &Rules;
  race::Plan Wanted;
  const double Start;
  bool SawEnd = false;
  /// The last one is running, since GroupStart.
  std::vector<Group> Groups;
  double GroupStart = 0;
  unsigned Runs = 0;
  size_t Turns = 0;
  /// By lane: whether a replay has worked, and how many have not.
  std::vector<bool> Replayed;
  std::vector<unsigned> Refused;

  // Of the current run.
  /// By process: its last serial number, and since when it has shown that.
  std::map<unsigned, std::pair<uint64_t, double>> Watched;
  std::optional<std::pair<unsigned, race::Status>> Hanging;
  std::optional<unsigned> Spoiled;
  bool HasCulprit = false;
};

} // namespace

Error runRace(Bench &Runner, RaceFolder &Folder, const Build &Built,
              llvm::MutableArrayRef<Lane> Lanes, const RaceRules &Rules) {
  return Race(Runner, Folder, Built, Lanes, Rules).run();
}

} // namespace loopsmith::assist

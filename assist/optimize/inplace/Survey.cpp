#include "assist/optimize/inplace/Survey.h"

#include <cmath>

namespace loopsmith::assist {

/// Statements executed, counting a loop of unknown length as one iteration.
static double estimateWork(const Node &Top, const SymbolValues &Values) {
  double Inside = 1;
  for (const NodeBlock &Inner : Top.Blocks)
    for (const Node &Child : Inner.Nodes)
      Inside += estimateWork(Child, Values);
  return Inside * estimateTrips(Top, Values).value_or(1);
}

using race::Record;

namespace {

/// What the processes have logged of one nest.
struct NestLog {
  /// By process.
  std::map<unsigned, std::vector<Record>> Tallies;
  std::map<unsigned, std::pair<int64_t, std::vector<int64_t>>> Partial;
  /// How many instances had each list of values.
  std::map<std::vector<int64_t>, double> Entries;

  std::optional<double> firstTime() const {
    return Tallies.empty() ? std::nullopt
                           : std::optional(Tallies.begin()->second[0].Time);
  }
};

class Surveyor {
public:
  Surveyor(Bench &Runner, RaceFolder &Folder, Harnesses &Maker,
           llvm::MutableArrayRef<HotNest> Nests)
      : Runner(Runner), Folder(Folder), Maker(Maker), Nests(Nests) {
    Made.Paces.resize(Nests.size());
  }

  Expected<Survey> run() {
    std::vector<HarnessOrder> Orders;
    for (auto [Index, Hot] : llvm::enumerate(Nests)) {
      const Region &Source = Hot.Source->region();
      Hot.ElapsedShare = Hot.Coverage;
      Hot.WhyNotInPlace = Hot.CallsHotNests
                              ? "it calls other hot nests"
                              : toString(Harnesses::checkPlace(Source));
      Hot.WhyUnchecked = toString(findState(Proof(Source), false).takeError());
      if (Hot.WhyNotInPlace.empty())
        Orders.push_back({Index,
                          {nullptr},
                          Hot.WhyUnchecked.empty(),
                          false,
                          /*LogsValues=*/true});
    }
    if (Error Failed = survey(Orders))
      return Failed;
    return Made;
  }

private:
  /// If they fail together, each half is tried by itself.
  Error survey(llvm::MutableArrayRef<HarnessOrder> Orders) {
    if (Orders.empty())
      return Error::success();
    Expected<HarnessBuild> Built = Maker.build(Orders);
    bool IsBuilt = bool(Built);
    std::string Cause = toString(Built.takeError());
    if (IsBuilt) {
      Made.BuildSeconds = std::max(Made.BuildSeconds, Maker.seconds());
      if (Error Failed = watch(Orders, *Built).moveInto(Cause))
        return Failed;
      for (size_t Input = 1;
           Cause.empty() && Input < Runner.Options.Inputs.size(); ++Input)
        if (Error Failed = compareValues(Orders, *Built, Input))
          return Failed;
      Runner.Builds.discard(Built->Built);
    }
    if (Error Stopped = Runner.checkStop())
      return Stopped;
    if (Cause.empty())
      return Error::success();

    bool MayRetry = Runner.secondsLeft() > Runner.Options.BudgetSeconds / 2;
    if (Orders.size() > 1 && MayRetry) {
      if (Error Failed = survey(Orders.take_front(Orders.size() / 2)))
        return Failed;
      return survey(Orders.drop_front(Orders.size() / 2));
    }
    if (!IsBuilt && MayRetry && std::exchange(Orders[0].HasState, false)) {
      Nests[Orders[0].Nest].WhyUnchecked =
          "with the code that saves its state, " + Cause;
      return survey(Orders);
    }
    for (const HarnessOrder &Each : Orders)
      Nests[Each.Nest].WhyNotInPlace =
          IsBuilt ? "with its timers, " + Cause : Cause;
    return Error::success();
  }

  /// Runs the program on \p Input, and gives how it failed, if it did.
  Expected<std::string> log(const HarnessBuild &Built, size_t Input,
                            std::vector<NestLog> &Logs,
                            llvm::function_ref<bool()> IsEnough) {
    race::Plan Wanted;
    for (auto [Number, Each] : llvm::enumerate(Built.Lanes)) {
      Wanted.Regions[Number] = Each.Plan;
      Wanted.Regions[Number].Mode = race::RegionPlan::Survey;
    }
    auto Take = [&](unsigned Process, const Record &Each) {
      if (Each.Region >= Logs.size())
        return;
      NestLog &Log = Logs[Each.Region];
      auto &[Weight, Values] = Log.Partial[Process];
      if (Each.Is == Record::Tally) {
        Log.Tallies[Process].push_back(Each);
      } else if (Each.Is == Record::Values) {
        Weight = Each.Number;
        Values.clear();
      } else if (Each.Is == Record::Value) {
        Values.push_back(Each.Number);
        if (Values.size() == Built.Values[Each.Region].size())
          Log.Entries[Values] += Weight;
      }
    };
    return Folder.run(Runner, Built.Built, Input, 0, Wanted, Take, IsEnough);
  }

  /// Notes the integers that have values on \p Input which they lack on the
  /// first.
  Error compareValues(ArrayRef<HarnessOrder> Orders, const HarnessBuild &Built,
                      size_t Input) {
    constexpr double OfBudget = 0.02;
    std::vector<NestLog> Logs(Orders.size());
    double Limit = epochSeconds() + OfBudget * Runner.Options.BudgetSeconds;
    if (Error Failed = log(Built, Input, Logs, [&] {
                         return epochSeconds() > Limit;
                       }).takeError())
      return Failed;
    for (auto [Order, Log, Ids] : llvm::zip(Orders, Logs, Built.Values)) {
      HotNest &Hot = Nests[Order.Nest];
      for (const auto &Entry : Log.Entries) {
        if (!Hot.VaryWithInput)
          Hot.VaryWithInput.emplace();
        for (auto [Id, Value] : llvm::zip(Ids, Entry.first))
          if (llvm::none_of(Hot.Samples, [Id = Id, Value = Value](auto &Each) {
                return Each.Values.at(Id) == Value;
              }))
            Hot.VaryWithInput->insert(Id);
      }
    }
    return Error::success();
  }

  /// Gives how the program failed, if it did.
  Expected<std::string> watch(ArrayRef<HarnessOrder> Orders,
                              const HarnessBuild &Built) {
    // Of the budget. A long program gets more, since its shares come from here.
    const double Least = Runner.runsWhole() ? 0.04 : 0.1, Most = 0.25;
    std::vector<NestLog> Logs(Orders.size());
    Start = epochSeconds();
    std::optional<double> StoppedAt;
    Expected<std::string> Failure = log(Built, 0, Logs, [&] {
      double Now = epochSeconds(), Reached = Start,
             Budget = Runner.Options.BudgetSeconds;
      for (const NestLog &Each : Logs)
        Reached = std::max(Reached, Each.firstTime().value_or(Now));
      if (Now - Start > Most * Budget ||
          (Now - Start > Least * Budget && Now - Reached > Least * Budget / 2))
        StoppedAt = Now;
      return StoppedAt.has_value();
    });
    if (!Failure || !Failure->empty())
      return Failure;
    End = StoppedAt.value_or(epochSeconds());
    Made.Seen = {End - Start, !StoppedAt};
    // A run that was stopped has too large a share of start-up.
    From = StoppedAt ? (Logs[0].firstTime().value_or(Start) + End) / 2 : Start;
    for (auto [Order, Log, Ids] : llvm::zip(Orders, Logs, Built.Values)) {
      readTallies(Log, Nests[Order.Nest], Made.Paces[Order.Nest]);
      readValues(Log, Ids, Nests[Order.Nest]);
    }
    return "";
  }

  /// The seconds in the nest up to \p Time.
  static double secondsUpTo(ArrayRef<Record> Tallies, double Time) {
    double Seconds = 0;
    for (const Record &Each : Tallies)
      if (Each.Time <= Time)
        Seconds = Each.First + (Each.Version ? Time - Each.Time : 0);
    return Seconds;
  }

  void readTallies(const NestLog &Log, HotNest &Hot, NestPace &Pace) const {
    if (Log.Tallies.empty()) {
      Hot.IsOutOfReach = !Made.Seen.SawEnd;
      Hot.WhyNotInPlace =
          Hot.IsOutOfReach
              ? "the run does not come to it within a quarter of the budget"
              : "it did not run while it had timers";
      return;
    }
    // The timers weigh on an instance that is shorter than this.
    constexpr double Short = 10e-6, Little = 0.005;
    double Seconds = 0, Finished = 0, Squares = 0, Share = 0,
           Processes = Log.Tallies.size();
    for (const auto &[Process, Tallies] : Log.Tallies) {
      const Record &Last = Tallies.back();
      Pace.Instances += (Last.Number + Last.Version) / Processes;
      Pace.ReachSeconds = std::max(Pace.ReachSeconds, Tallies[0].Time - Start);
      Pace.IsConcurrent |= Last.Part;
      Finished += Last.Number;
      Squares += Last.Second;
      Seconds += Last.Number ? Last.First : secondsUpTo(Tallies, End);
      Share += (secondsUpTo(Tallies, End) - secondsUpTo(Tallies, From)) /
               (End - From) / Processes;
    }
    Pace.Seconds = std::max(Seconds / std::max(Finished, Processes), 1e-9);
    if (Finished > 1)
      Pace.Spread = std::sqrt(
          std::max(Squares / Finished / std::pow(Pace.Seconds, 2) - 1, 0.0));
    Share = std::min(Share, Pace.IsConcurrent ? Hot.Coverage : 1);
    Pace.Share = Share > Little ? Share : Hot.Coverage;
    // A whole profile says more than a part of a run.
    if (Pace.Seconds > Short && (Made.Seen.SawEnd || !Runner.hasSeenEnd()))
      Hot.ElapsedShare = Share;
    if (!Finished)
      Pace.Seconds =
          std::max(Pace.Seconds, Hot.ElapsedShare * Runner.originalSeconds());
  }

  static void readValues(const NestLog &Log, ArrayRef<SymbolId> Ids,
                         HotNest &Hot) {
    const Region &Source = Hot.Source->region();
    double Total = 0;
    for (const auto &[Numbers, Count] : Log.Entries) {
      SymbolValues Values = Source.knownValues();
      for (auto [Id, Number] : llvm::zip(Ids, Numbers))
        Values[Id] = Number;
      Hot.Samples.push_back(
          {Values, Count * estimateWork(Source.original().Top, Values)});
      Total += Hot.Samples.back().Share;
    }
    for (ValueSample &Each : Hot.Samples)
      Each.Share /= Total;
    llvm::stable_sort(Hot.Samples,
                      [](auto &A, auto &B) { return A.Share > B.Share; });
  }

  Bench &Runner;
  RaceFolder &Folder;
  Harnesses &Maker;
  llvm::MutableArrayRef<HotNest> Nests;
  Survey Made;
  /// Of the last run, as times of day. The shares are taken from From on.
  double Start = 0, From = 0, End = 0;
};

} // namespace

double Survey::reachSeconds() const {
  double Seconds = 0;
  for (const NestPace &Each : Paces)
    Seconds = std::max(Seconds, Each.ReachSeconds);
  return Seconds;
}

Expected<Survey> surveyNests(Bench &Runner, RaceFolder &Folder,
                             Harnesses &Maker,
                             llvm::MutableArrayRef<HotNest> Nests) {
  return Surveyor(Runner, Folder, Maker, Nests).run();
}

} // namespace loopsmith::assist

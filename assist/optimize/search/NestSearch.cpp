// Each build carries the next candidate of every nest, and runs once. The best
// few of each nest then race, and the winners stand trial together. Only the
// trial decides: the earlier timings choose candidates, so they flatter them.

#include "assist/optimize/search/NestSearch.h"

#include "assist/optimize/evaluate/BuiltLoops.h"
#include "assist/optimize/evaluate/RoundingOffers.h"
#include "assist/optimize/evaluate/Trial.h"
#include "assist/optimize/search/NestTimes.h"
#include "support/Clocks.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

namespace loopsmith::assist {

constexpr size_t Finalists = 3;
/// A race goes on to the larger number of rounds while it is cheap.
constexpr unsigned FewestRaceRounds = 4, MostRaceRounds = 10;
constexpr double CheapRaceSeconds = 12;
/// One run this much slower than the best may still be noise.
constexpr double FirstRunNoise = 0.8;
/// Candidates within this factor are equally fast, and the smaller one wins.
constexpr double Tie = 1.04;
/// Other factors are not timed if the model finds them so much slower.
constexpr double PrunedSlowdown = 1.3;

namespace {

/// For each nest, a candidate or null.
using Batch = std::vector<Candidate *>;

NestEdits editsOf(const Batch &Chosen) {
  NestEdits Edits;
  for (const Candidate *Each : Chosen)
    Edits.push_back(Each ? &Each->Edits : nullptr);
  return Edits;
}

size_t sizeOf(const Batch &Chosen) {
  return Chosen.size() - llvm::count(Chosen, nullptr);
}

std::array<Batch, 2> halvesOf(const Batch &Whole) {
  std::array<Batch, 2> Halves = {Whole, Whole};
  for (size_t Index = 0, Count = 0; Index < Whole.size(); ++Index)
    if (Whole[Index])
      Halves[Count++ % 2][Index] = nullptr;
  return Halves;
}

class NestSearch {
public:
  NestSearch(Evaluator &Eval, const NestJob &Job, NestOutcome &Outcome)
      : Eval(Eval), Runner(Eval.Runner), Job(Job), Outcome(Outcome),
        End(monotonicSeconds() + Job.Allowance) {
    Topology Machine = readTopology().value_or(Topology());
    for (auto [Hot, Orders] : llvm::zip(Job.Nests, Job.Orders))
      Plans.emplace_back(Hot, Orders, Machine.CacheBytes);
    std::vector<NestTimes> Runs;
    for (const LineProfile &Each : Job.Profiles)
      Runs.push_back(timesOf(Each, Batch(Plans.size())));
    Original = NestTimes::mean(Runs);
  }

  Error run() {
    if (Error Failed = explore())
      return Failed;
    for (NestPlan &Plan : Plans)
      for (Candidate *Each : Plan.fastest(Plan.Tried.size()))
        Each->Log.Verdict = Each->Log.MayOnlyRound ? "moves-rounding"
                            : Each->ratio() < Tie  ? "no-gain"
                                                   : "outrun";
    if (Error Failed = race())
      return Failed;
    if (Error Failed = decide(winners()))
      return Failed;
    return offerInexact();
  }

  void report() const {
    for (const NestPlan &Plan : Plans) {
      const SourceLoop &Loop = Plan.Hot.Loop;
      TriedNest &Log = Outcome.Log.emplace_back(
          TriedNest{*Runner.Space.relative(Loop.Position.File),
                    Loop.Position.Line,
                    Loop.Function,
                    Plan.Hot.Coverage,
                    Plan.Notes,
                    {}});
      for (const Candidate &Each : Plan.Tried)
        Log.Candidates.push_back(Each.Log);
    }
  }

private:
  double secondsLeft() const {
    return std::min(End - monotonicSeconds(), Eval.spareSeconds());
  }

  double stepSeconds() const {
    return Runner.Builds.seconds() + Runner.costOf(Original.Seconds);
  }

  std::string placeOf(size_t Nest) const {
    const SourcePosition &Start = Job.Nests[Nest].Loop.Position;
    return *Runner.Space.relative(Start.File) + ":" +
           std::to_string(Start.Line);
  }

  std::string keyOf(const Batch &Chosen, size_t Nest) const {
    return placeOf(Nest) + " " + Chosen[Nest]->Log.Transformations + "\n";
  }

  std::string keyOf(const Batch &Chosen) const {
    std::string Key;
    for (size_t Nest : membersOf(Chosen))
      Key += keyOf(Chosen, Nest);
    return Key;
  }

  static std::vector<size_t> membersOf(const Batch &Chosen) {
    std::vector<size_t> Nests;
    for (auto [Nest, Each] : llvm::enumerate(Chosen))
      if (Each)
        Nests.push_back(Nest);
    return Nests;
  }

  NestTimes timesOf(const LineProfile &Profile, const Batch &Chosen) const {
    return NestTimes::of(Profile, Job.Nests,
                         locateNests(Job.Nests, editsOf(Chosen), Runner.Space));
  }

  Expected<Build> build(const Batch &Chosen) {
    if (auto Known = Built.find(keyOf(Chosen)); Known != Built.end())
      return Known->second;
    Expected<Build> Made =
        Runner.Builds.build(joinEdits(Job.Nests, editsOf(Chosen)));
    if (Made)
      Built[keyOf(Chosen)] = *Made;
    return Made;
  }

  /// Whether the output changes when the nest is left out. A user who gives a
  /// check has said what counts.
  Expected<bool> isObserved(size_t Nest) {
    if (!Runner.Options.CheckCommand.empty() || Observed.count(Nest))
      return true;
    const HotNest &Hot = Job.Nests[Nest];
    if (auto Without = llvm::expectedToOptional(Runner.Builds.build(
            {{Hot.Loop.Position.File, Hot.Source->renderSkipped()}}, {},
            /*Quiet=*/true))) {
      Expected<RunResult> Run = Runner.run(*Without, {false, false, false});
      if (!Run)
        return Run.takeError();
      Runner.Builds.discard(*Without);
      if (Run->Verdict == RunResult::Good) {
        Outcome.Unobserved.insert(Nest);
        Plans[Nest].note(
            "the output is the same without this nest, so it cannot show that "
            "a change is right; print a result of it, or give --check CMD");
        return false;
      }
    }
    Observed.insert(Nest);
    return true;
  }

  /// A nest that the samples do not see is timed alone.
  Batch nextBatch() {
    Batch Chosen(Plans.size());
    for (auto [Nest, Plan] : llvm::enumerate(Plans)) {
      if (Outcome.Unobserved.count(Nest) ||
          (!Original.sees(Nest) && sizeOf(Chosen)))
        continue;
      while ((Chosen[Nest] = Plan.next()) &&
             Eval.Notes.recall(keyOf(Chosen, Nest), Chosen[Nest]->Log))
        ;
      if (Chosen[Nest] && !Original.sees(Nest))
        break;
    }
    return Chosen;
  }

  Error explore() {
    constexpr double RunsToDecide = 40;
    // Finding that the output says nothing should not take the whole search.
    for (size_t Nest = 0; Nest < Plans.size() && Observed.empty(); ++Nest)
      if (Error Failed = isObserved(Nest).takeError())
        return Failed;
    for (bool IsFirst = true;; IsFirst = false) {
      Batch Chosen = nextBatch();
      if (!sizeOf(Chosen))
        return Error::success();
      double Decision =
          std::min(Job.Allowance / 2, (Finalists + 1) * stepSeconds() +
                                          RunsToDecide * Original.Seconds);
      if (secondsLeft() < stepSeconds() + (IsFirst ? 0 : Decision)) {
        Outcome.RanOutOfTime = true;
        for (size_t Nest : membersOf(Chosen)) {
          Plans[Nest].Tried.pop_back();
          Plans[Nest].note("not every candidate was tried; raise --budget");
        }
        return Error::success();
      }
      if (Error Failed = screen(Chosen))
        return Failed;
    }
  }

  /// Of several, only the culprit is dropped.
  Error drop(const Batch &Chosen, StringRef Verdict,
             const std::string &Detail) {
    if (sizeOf(Chosen) > 1 && secondsLeft() > 2 * stepSeconds()) {
      for (const Batch &Half : halvesOf(Chosen))
        if (Error Failed = screen(Half))
          return Failed;
      return Error::success();
    }
    for (size_t Nest : membersOf(Chosen)) {
      TriedCandidate &Log = Chosen[Nest]->Log;
      Log.Verdict = sizeOf(Chosen) > 1 ? "unfinished" : Verdict;
      Log.Detail =
          (sizeOf(Chosen) > 1 ? "with other nests' changes, " : "") + Detail;
      Runner.Options.Progress("  " + placeOf(Nest) + " " + Log.Transformations +
                              ": dropped: " + Log.Detail);
      if (sizeOf(Chosen) == 1)
        return Eval.Notes.note(keyOf(Chosen, Nest), Log);
    }
    return Error::success();
  }

  /// Empty unless the model rules out the one candidate of \p Chosen.
  std::string whyPruned(const Batch &Chosen, const Build &Version) const {
    size_t Nest = membersOf(Chosen)[0];
    Candidate &Only = *Chosen[Nest];
    if (sizeOf(Chosen) > 1 || Only.Jams.empty())
      return "";
    Only.CyclesPerFlop = modelledCyclesPerFlop(
        Version, Job.Nests[Nest].Loop.Position.File,
        locateNests(Job.Nests, editsOf(Chosen), Runner.Space)[Nest]);
    if (!Only.Parent || !Only.Parent->CyclesPerFlop ||
        Only.CyclesPerFlop <= PrunedSlowdown * *Only.Parent->CyclesPerFlop)
      return "";
    return llvm::formatv("its machine code is modelled {0:f1}x slower than "
                         "that of {1}",
                         *Only.CyclesPerFlop / *Only.Parent->CyclesPerFlop,
                         Only.Parent->Log.Transformations);
  }

  Error screen(const Batch &Chosen) {
    Expected<Build> Version = build(Chosen);
    if (!Version) {
      std::string Cause = toString(Version.takeError());
      if (Error Stopped = Runner.checkStop())
        return Stopped;
      return drop(Chosen, "failed-build", Cause);
    }
    if (std::string Cause = whyPruned(Chosen, *Version); !Cause.empty())
      return drop(Chosen, "pruned", Cause);
    Expected<RunResult> Run =
        Runner.run(*Version, {/*Check=*/true, /*Sample=*/true, !ExpectsFusing});
    if (!Run)
      return Run.takeError();
    // After one such proof, the next is left to the candidate that is offered.
    bool IsFused = Run->Verdict == RunResult::Differs && sizeOf(Chosen) == 1 &&
                   !Runner.Options.Allowed;
    if (IsFused && !ExpectsFusing &&
        secondsLeft() > Eval.Others.secondsWithoutFusing())
      if (Error Failed =
              Eval.Others
                  .agreeWithoutFusing(joinEdits(Job.Nests, editsOf(Chosen)))
                  .moveInto(ExpectsFusing))
        return Failed;
    IsFused &= ExpectsFusing;
    if (Run->Verdict != RunResult::Good && !IsFused)
      return drop(Chosen, Run->fault(), Run->Problem);
    NestTimes Times = timesOf(Run->Profile, Chosen);
    for (size_t Nest : membersOf(Chosen)) {
      TriedCandidate &Log = Chosen[Nest]->Log;
      Log.MayOnlyRound = IsFused;
      Log.FirstRatio = Original.ratio(Times, editsOf(Chosen), Nest);
      Runner.Options.Progress(llvm::formatv(
          "  {0} {1}: {2}, {3:f2}x in one run", placeOf(Nest),
          Log.Transformations, IsFused ? "other digits" : "same output",
          *Log.FirstRatio));
      if (Error Failed = Eval.Notes.note(keyOf(Chosen, Nest), Log))
        return Failed;
    }
    return Error::success();
  }

  /// The first has each nest's best, the next its second best, and so on.
  std::vector<Batch> chooseField() {
    size_t Places = std::clamp<double>(
        secondsLeft() / 2 /
            (stepSeconds() + FewestRaceRounds * Original.Seconds),
        1, Finalists);
    std::vector<Batch> Field(Places, Batch(Plans.size()));
    for (auto [Nest, Plan] : llvm::enumerate(Plans)) {
      std::vector<Candidate *> Best = Plan.fastest(Places);
      for (auto [Place, Each] : llvm::enumerate(Best))
        if (Each->ratio() > std::max(FirstRunNoise * Best[0]->ratio(), 0.97) &&
            !Each->Log.NestGain && !Each->Log.MayOnlyRound) {
          Batch &Own = Original.sees(Nest) ? Field[Place]
                                           : Field.emplace_back(Plans.size());
          Own[Nest] = Each;
        }
      if (llvm::any_of(Plan.Tried,
                       [](auto &Each) { return Each.Log.NestGain; }))
        for (Batch &Each : Field)
          Each[Nest] = nullptr;
    }
    llvm::erase_if(Field, [](const Batch &Each) { return !sizeOf(Each); });
    return Field;
  }

  Error race() {
    std::vector<Batch> Field = {Batch(Plans.size())};
    std::vector<Build> Versions = {Runner.original()};
    for (const Batch &Each : chooseField())
      if (auto Version = llvm::expectedToOptional(build(Each))) {
        Field.push_back(Each);
        Versions.push_back(*Version);
      }
    if (Field.size() == 1)
      return Runner.checkStop();
    Runner.Options.Progress("  racing the best candidates");
    std::vector<std::vector<NestTimes>> Runs(Field.size());
    auto Time = [&](size_t Who) -> Expected<double> {
      Expected<RunResult> Run = Runner.run(Versions[Who], {false, true, false});
      if (!Run)
        return Run.takeError();
      Runs[Who].push_back(timesOf(Run->Profile, Field[Who]));
      return Run->Seconds;
    };
    Rounds Times(Field.size());
    double Start = monotonicSeconds(), Spent = 0, Most = secondsLeft() / 2;
    while (Times.count() < 2 ||
           (Times.count() < MostRaceRounds && Spent < Most &&
            (Times.count() < FewestRaceRounds || Spent < CheapRaceSeconds))) {
      if (Error Failed = Times.add(Time))
        return Failed;
      Spent = monotonicSeconds() - Start;
    }
    for (auto [Chosen, Own] : llvm::zip(Field, Runs))
      for (size_t Nest : membersOf(Chosen)) {
        std::vector<double> Ratios;
        for (auto [Old, New] : llvm::zip(Runs[0], Own))
          Ratios.push_back(Old.ratio(New, editsOf(Chosen), Nest));
        TriedCandidate &Log = Chosen[Nest]->Log;
        Log.NestGain = pairedSpeedup(Ratios, std::vector(Ratios.size(), 1.0));
        if (Error Failed = Eval.Notes.note(keyOf(Chosen, Nest), Log))
          return Failed;
      }
    return Error::success();
  }

  /// Of those that are as fast, the smallest. The trial vouches only for the
  /// sum, so of several nests each must have shown a gain of its own.
  Candidate *winnerOf(NestPlan &Plan) const {
    constexpr double SureGain = 1.2;
    std::vector<Candidate *> Raced = Plan.fastest(Plan.Tried.size());
    llvm::erase_if(Raced, [&](const Candidate *Each) {
      const std::optional<Speedup> &Gain = Each->Log.NestGain;
      return !Gain || Each->Log.Gain || !Each->Log.Detail.empty() ||
             Gain->Ratio < Tie ||
             (Plans.size() > 1 && Gain->Low <= 1 && Gain->Ratio < SureGain);
    });
    auto Rank = [&](const Candidate *Each) {
      return std::tuple(Each->ratio() * Tie < Raced[0]->ratio(), Each->Size);
    };
    return Raced.empty() ? nullptr
                         : *llvm::min_element(Raced, [&](auto *A, auto *B) {
                             return Rank(A) < Rank(B);
                           });
  }

  Batch winners() {
    Batch Chosen;
    for (NestPlan &Plan : Plans)
      Chosen.push_back(winnerOf(Plan));
    return Chosen;
  }

  Change changeOf(const Batch &Chosen) const {
    Change Made{keyOf(Chosen), {}};
    for (size_t Nest : membersOf(Chosen)) {
      const SourcePosition &Start = Job.Nests[Nest].Loop.Position;
      Made.Parts.push_back(
          {llvm::formatv("{0}-{1}", llvm::sys::path::filename(Start.File),
                         Start.Line),
           {{Start.File, Chosen[Nest]->Edits}}});
    }
    return Made;
  }

  /// If they misbehave together, each half gets a trial of its own. If one
  /// does, so does its nest's next best.
  Error decide(Batch Chosen) {
    for (size_t Nest : membersOf(Chosen)) {
      Expected<bool> Counts = isObserved(Nest);
      if (!Counts)
        return Counts.takeError();
      if (!*Counts)
        Chosen[Nest] = nullptr;
    }
    if (!sizeOf(Chosen))
      return Error::success();
    size_t First = membersOf(Chosen)[0];
    TriedCandidate Trial;
    Trial.Transformations =
        sizeOf(Chosen) == 1
            ? Chosen[First]->Log.Transformations
            : "the winners of " + std::to_string(sizeOf(Chosen)) + " nests";
    Runner.Options.Progress("  paired runs of " + Trial.Transformations);
    Error Stopped = Eval.challenge(changeOf(Chosen), Trial);
    bool GoesOn = !Stopped && !Trial.Detail.empty() &&
                  Eval.spareSeconds() > 3 * FewestRounds * stepSeconds();
    if (GoesOn && sizeOf(Chosen) > 1) {
      for (const Batch &Half : halvesOf(Chosen))
        if (Error Failed = decide(Half))
          return Failed;
      return Error::success();
    }
    for (size_t Nest : membersOf(Chosen)) {
      TriedCandidate &Log = Chosen[Nest]->Log;
      std::tie(Log.Verdict, Log.Detail, Log.Gain, Log.Control) =
          std::tie(Trial.Verdict, Trial.Detail, Trial.Gain, Trial.Control);
    }
    if (!GoesOn)
      return Stopped;
    Chosen[First] = winnerOf(Plans[First]);
    return decide(Chosen);
  }

  /// Each nest's fastest candidate, if any of these is one that moves digits.
  Error offerInexact() {
    Batch Chosen(Plans.size());
    std::vector<Candidate *> Inexact;
    for (auto [Nest, Plan] : llvm::enumerate(Plans)) {
      double Best = 1;
      for (Candidate &Each : Plan.Tried)
        if (Each.Log.Verdict == "kept")
          Best = (Chosen[Nest] = &Each)->ratio();
      for (Candidate *Each : Plan.fastest(Plan.Tried.size()))
        if (Each->Log.MayOnlyRound && Each->ratio() > Best / FirstRunNoise &&
            !Outcome.Unobserved.count(Nest)) {
          Inexact.push_back(Chosen[Nest] = Each);
          break;
        }
    }
    if (Inexact.empty())
      return Error::success();
    Runner.Options.Progress("  measuring the best of those with other digits");
    TriedCandidate Trial;
    Error Stopped =
        considerOffer(Eval, joinEdits(Job.Nests, editsOf(Chosen)), Trial);
    for (Candidate *Each : Inexact)
      std::tie(Each->Log.Verdict, Each->Log.Detail, Each->Log.Gain) =
          std::tie(Trial.Verdict, Trial.Detail, Trial.Gain);
    return Stopped;
  }

  Evaluator &Eval;
  Bench &Runner;
  const NestJob &Job;
  NestOutcome &Outcome;
  double End;
  std::deque<NestPlan> Plans;
  NestTimes Original;
  std::map<std::string, Build> Built;
  std::set<size_t> Observed;
  bool ExpectsFusing = false;
};

} // namespace

Error searchNests(Evaluator &Eval, const NestJob &Job, NestOutcome &Into) {
  NestSearch Search(Eval, Job, Into);
  Error Failed = Search.run();
  Search.report();
  return Failed;
}

} // namespace loopsmith::assist

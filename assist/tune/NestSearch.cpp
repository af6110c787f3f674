// Each candidate is built, checked and timed once. The best few then race, and
// the winner of the race stands trial against the incumbent. Only the trial
// decides: the earlier timings choose a candidate, so they flatter it.

#include "assist/tune/NestSearch.h"

#include "assist/tune/Candidates.h"
#include "assist/tune/Trial.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

constexpr size_t Finalists = 3, OrdersPerSpecialization = 2;
/// A race goes on to the larger number of rounds while it is cheap.
constexpr unsigned FewestRaceRounds = 3, MostRaceRounds = 15;
constexpr double CheapRaceSeconds = 5;
/// One run this much slower than the incumbent may still be noise.
constexpr double WorstFirstRatio = 0.93;
/// Candidates within this factor are equally fast, and the smaller one wins.
constexpr double Tie = 1.04;

namespace {

struct Candidate {
  Chain Steps;
  EditsByFile Edits;
  size_t Size = 0;
  Build Built = {};
  double Seconds = 0;
  /// Its place in the log.
  size_t Entry = 0;
};

class NestSearch {
public:
  NestSearch(Bench &Runner, const OptimizeOptions &Options, const HotNest &Hot,
             double Allowance, double Reserve, Incumbent &Best, TriedNest &Log)
      : Runner(Runner), Options(Options), Hot(Hot), Best(Best), Log(Log),
        LastStart(monotonicSeconds() + Allowance), Reserve(Reserve) {}

  Expected<SearchEnd> run() {
    if (Error Failed = explore())
      return Failed;
    if (Error Failed = decide())
      return Failed;
    for (const Candidate &Each : Timed)
      if (Log.Candidates[Each.Entry].Verdict != "kept")
        Runner.Builds.discard(Each.Built);
    return End;
  }

private:
  /// A step that loses alone may win in a chain. So after the single changes
  /// come each specialization with new orders and no_alias, then the best few
  /// of all with no_alias, and last the very best unrolled and jammed.
  Error explore() {
    std::vector<std::string> Refusals;
    std::vector<Chain> Specializations = proposeSpecializations(Hot);
    std::vector<Chain> Singles = proposeRestructurings(Hot, {}, Refusals);
    for (const std::string &Refusal : Refusals)
      note(Refusal);
    // With little time, the likeliest of each kind should have been tried.
    Singles.insert(Singles.begin() + !Singles.empty(), Specializations.rbegin(),
                   Specializations.rend());
    Singles.push_back(withNoAlias(Hot, {}));
    if (Error Failed = screenAll(Singles))
      return Failed;
    for (const Chain &Each : llvm::reverse(Specializations)) {
      std::vector<Chain> Chains = proposeRestructurings(Hot, Each, Refusals);
      Chains.resize(std::min(Chains.size(), OrdersPerSpecialization));
      Chains.push_back(Each);
      if (Error Failed = screenWithNoAlias(Chains))
        return Failed;
    }
    for (const Candidate &Each : fastest(Finalists))
      if (Each.Steps.back().What.Name != "no_alias")
        if (Error Failed = screenAll({withNoAlias(Hot, Each.Steps)}))
          return Failed;
    Chain Start;
    for (const Candidate &Each : fastest(1))
      if (Best.Seconds / Each.Seconds > Tie)
        Start = Each.Steps;
    llvm::erase_if(Start,
                   [](Step &Each) { return Each.What.Name == "no_alias"; });
    return screenWithNoAlias(proposeJams(Hot, Start));
  }

  /// Where it does not apply, the chain is taken as it is.
  Error screenWithNoAlias(std::vector<Chain> Chains) {
    for (Chain &Steps : Chains)
      if (canBeWritten(withNoAlias(Hot, Steps)))
        Steps = withNoAlias(Hot, Steps);
    return screenAll(Chains);
  }

  Expected<std::vector<Edit>> editsFor(const Chain &Steps) const {
    Expected<Rewrite> Changed = applyChain(Hot, Steps);
    return Changed ? Hot.Source->render(finish(std::move(*Changed)))
                   : Changed.takeError();
  }

  bool canBeWritten(const Chain &Steps) const {
    return !llvm::errorToBool(editsFor(Steps).takeError());
  }

  void note(const std::string &Text) {
    if (!llvm::is_contained(Log.Notes, Text))
      Log.Notes.push_back(Text);
  }

  std::vector<Candidate> fastest(size_t Count) const {
    std::vector<Candidate> Sorted = Timed;
    llvm::stable_sort(Sorted, [](const Candidate &A, const Candidate &B) {
      return A.Seconds < B.Seconds;
    });
    Sorted.resize(std::min(Count, Sorted.size()));
    return Sorted;
  }

  const Build &incumbent() const {
    return Best.Built ? *Best.Built : Runner.original();
  }

  bool hasTimeFor(double Seconds) const {
    return Runner.secondsLeft() - Reserve > Seconds;
  }

  double trialSeconds() const {
    double Challenger = Timed.empty() ? 0 : fastest(1)[0].Seconds;
    return FewestRounds * (2 * Best.Seconds + Challenger);
  }

  EditsByFile onIncumbent(const std::vector<Edit> &Edits) const {
    EditsByFile All = Best.Edits;
    llvm::append_range(All[Hot.Loop.Position.File], Edits);
    return All;
  }

  /// Whether the output changes when the nest is left out.
  Expected<bool> isObserved() {
    Expected<Build> Without = Runner.Builds.build(
        onIncumbent(Hot.Source->renderSkipped()), /*Quiet=*/true);
    if (!Without) {
      consumeError(Without.takeError());
      return true;
    }
    RunOptions How;
    How.Recheck = false;
    Expected<RunResult> Result = Runner.run(*Without, How);
    if (!Result)
      return Result.takeError();
    Runner.Builds.discard(*Without);
    return Result->Verdict != RunResult::Good;
  }

  Error screenAll(ArrayRef<Chain> Chains) {
    for (const Chain &Steps : Chains) {
      Expected<std::vector<Edit>> Edits = editsFor(Steps);
      if (!Edits) {
        std::string Cause = toString(Edits.takeError());
        if (Steps.size() == 1 && !StringRef(Cause).ends_with("[nothing-to-do]"))
          note(Hot.Obstacle.empty() ? describeChain(Steps) + ": " + Cause
                                    : Cause);
        continue;
      }
      std::string Text;
      for (const Edit &Each : *Edits)
        Text += Each.Text;
      if (End != SearchEnd::Finished || !Seen.insert(Text).second)
        continue;
      if (!hasTimeFor(Runner.Builds.seconds() + Best.Seconds +
                      trialSeconds()) ||
          (monotonicSeconds() > LastStart && !Timed.empty())) {
        End = SearchEnd::OutOfTime;
        note("not every candidate was tried; raise --budget");
        continue;
      }
      if (Error Failed = screen({Steps, onIncumbent(*Edits), Text.size()}))
        return Failed;
    }
    return Error::success();
  }

  void settle(const Candidate &Each, StringRef Verdict, StringRef Detail = "") {
    TriedCandidate &Entry = Log.Candidates[Each.Entry];
    Entry.Verdict = Verdict;
    Entry.Detail = Detail;
    if (!Detail.empty())
      Options.Progress("  " + Entry.Transformations + ": dropped: " + Detail);
  }

  void drop(const Candidate &Each, const RunResult &Result) {
    settle(Each,
           Result.Verdict == RunResult::Failed ? "failed-run" : "wrong-output",
           Result.Problem);
  }

  Error screen(Candidate New) {
    // A user who gives a check has said what counts.
    if (Log.Candidates.empty() && Options.CheckCommand.empty()) {
      Expected<bool> Observed = isObserved();
      if (!Observed)
        return Observed.takeError();
      if (!*Observed) {
        End = SearchEnd::Unobserved;
        note("the output is the same without this nest, so it cannot show that "
             "a change is right; give --output FILE or --check CMD");
        return Error::success();
      }
    }
    New.Entry = Log.Candidates.size();
    Log.Candidates.emplace_back().Transformations = describeChain(New.Steps);
    if (Error Failed = Runner.Builds.build(New.Edits).moveInto(New.Built)) {
      std::string Cause = toString(std::move(Failed));
      if (Error Stopped = Runner.checkStop())
        return Stopped;
      settle(New, "failed-build", Cause);
      return Error::success();
    }
    RunOptions How;
    How.Check = true;
    Expected<RunResult> Result = Runner.run(New.Built, How);
    if (!Result)
      return Result.takeError();
    if (Result->Verdict != RunResult::Good) {
      drop(New, *Result);
      Runner.Builds.discard(New.Built);
      return Error::success();
    }
    New.Seconds = Result->Seconds;
    TriedCandidate &Entry = Log.Candidates.back();
    Entry.FirstRatio = Best.Seconds / New.Seconds;
    Options.Progress(llvm::formatv("  {0}: same output, {1:f2}x in one run",
                                   Entry.Transformations, *Entry.FirstRatio));
    Timed.push_back(std::move(New));
    return Error::success();
  }

  /// Times \p Runs, or the incumbent if it is null. A candidate that misbehaves
  /// is dropped, and stays out of all later runs.
  Expected<double> time(const Candidate *Runs) {
    if (Runs && isDropped(*Runs))
      return Runner.originalSeconds();
    Expected<RunResult> Result = Runner.run(Runs ? Runs->Built : incumbent());
    if (!Result)
      return Result.takeError();
    if (Result->Verdict != RunResult::Good && !Runs)
      return failure("a version that had passed failed in a later run: " +
                     Result->Problem);
    if (Result->Verdict != RunResult::Good)
      drop(*Runs, *Result);
    return Result->Seconds;
  }

  bool isDropped(const Candidate &Each) const {
    return !Log.Candidates[Each.Entry].Detail.empty();
  }

  Error race(std::vector<Candidate> &Field) {
    if (Field.size() < 2)
      return Error::success();
    double RoundSeconds = 0;
    for (const Candidate &Each : Field)
      RoundSeconds += Each.Seconds;
    double Wanted = std::clamp<double>(CheapRaceSeconds / RoundSeconds,
                                       FewestRaceRounds, MostRaceRounds);
    Rounds Times(Field.size());
    while (Times.count() < Wanted && hasTimeFor(RoundSeconds + trialSeconds()))
      if (Error Failed = Times.add([&](size_t I) { return time(&Field[I]); }))
        return Failed;
    for (size_t I = 0; Times.count() > 0 && I < Field.size(); ++I)
      Field[I].Seconds = median(Times.of(I));
    llvm::erase_if(Field,
                   [&](const Candidate &Each) { return isDropped(Each); });
    return Error::success();
  }

  Error decide() {
    for (const Candidate &Each : Timed)
      settle(Each,
             Best.Seconds / Each.Seconds < SmallestGain ? "no-gain" : "outrun");
    std::vector<Candidate> Field = fastest(Finalists);
    llvm::erase_if(Field, [&](const Candidate &Each) {
      return Best.Seconds / Each.Seconds < WorstFirstRatio;
    });
    if (Error Failed = race(Field))
      return Failed;
    if (Field.empty())
      return Error::success();
    double Least = Field[0].Seconds;
    for (const Candidate &Each : Field)
      Least = std::min(Least, Each.Seconds);
    const Candidate &Chosen =
        *llvm::min_element(Field, [&](const Candidate &A, const Candidate &B) {
          return std::pair(A.Seconds > Least * Tie, A.Size) <
                 std::pair(B.Seconds > Least * Tie, B.Size);
        });

    TriedCandidate &Entry = Log.Candidates[Chosen.Entry];
    Options.Progress("  paired runs of " + Entry.Transformations);
    settle(Chosen, "unfinished");
    Expected<TrialResult> Result = runTrial(
        [&](size_t Who) { return time(Who == After ? &Chosen : nullptr); },
        [&] { return !isDropped(Chosen) && hasTimeFor(3 * Best.Seconds); });
    if (!Result || isDropped(Chosen))
      return Result.takeError();
    Entry.Gain = Result->Gain;
    Entry.Control = Result->Control;
    settle(Chosen, Result->Won ? "kept" : "no-gain");
    Options.Progress(llvm::formatv(
        "  {0}: {1:f2}x ({2:f2} to {3:f2}), control {4:f2}x, {5} rounds",
        Result->Won ? "kept" : "not clear of noise", Result->Gain.Ratio,
        Result->Gain.Low, Result->Gain.High, Result->Control.Ratio,
        Result->Gain.Pairs));
    if (Result->Won)
      Best = {Chosen.Edits, Chosen.Built, Chosen.Seconds,
              std::max(Best.Rounds, Result->Gain.Pairs)};
    return Error::success();
  }

  Bench &Runner;
  const OptimizeOptions &Options;
  const HotNest &Hot;
  Incumbent &Best;
  TriedNest &Log;
  double LastStart, Reserve;
  SearchEnd End = SearchEnd::Finished;
  std::set<std::string> Seen;
  /// Those that gave the right output.
  std::vector<Candidate> Timed;
};

} // namespace

Expected<SearchEnd> searchNest(Bench &Runner, const OptimizeOptions &Options,
                               const HotNest &Hot, double Allowance,
                               double Reserve, Incumbent &Best,
                               TriedNest &Log) {
  return NestSearch(Runner, Options, Hot, Allowance, Reserve, Best, Log).run();
}

} // namespace loopsmith::assist

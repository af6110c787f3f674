#include "assist/optimize/search/Search.h"

#include "assist/optimize/search/NestSearch.h"

namespace loopsmith::assist {

/// A remedy that is expected to give so much is a likely one.
constexpr double LikelyGain = 1.1;
/// Of the time that is left: the most for the likely settings together, and for
/// a first trial of any other remedy.
constexpr double ShareOfOneTrial = 0.4;

namespace {

class Search {
public:
  Search(Evaluator &Eval, SearchJob Given, Journal &Notes)
      : Eval(Eval), Job(std::move(Given)),
        Program(Eval, Job.Nests, Notes, Job.Progress, Job.MostLines),
        Rewrites(Eval, Program, Job.Nests, Job.Work.Orders, Job.Granted, Notes,
                 Job.Progress) {
    Program.ForThreads = Job.ForThreads;
    for (PlannedRemedy &Each : Job.Work.Remedies)
      if (std::string Why = Eval.whyNoTrial(Each.What);
          isWaiting(Each) && !Why.empty())
        Each.Log.reject(TriedCandidate::NotTried, Why);
    llvm::stable_sort(Job.Work.Remedies, [&](auto &A, auto &B) {
      auto Rank = [&](const PlannedRemedy &Each) {
        return std::tuple(Each.What.Origin.Step == "bolt",
                          Each.What.Origin.Step == "pgo", -rateOf(Each));
      };
      return Rank(A) < Rank(B);
    });
  }

  Error run(Optimization &Result) {
    // Flags do not wait for the nests, whose search may never run dry. Remedies
    // that edit the source do, since they may have to beat the nests' winners.
    // PGO and BOLT come last, since any other change outdates their profiles.
    using Phase = Error (Search::*)();
    for (Phase Each : {&Search::tryLikelySettings, &Search::searchNests,
                       &Search::tryOtherRemedies, &Search::tryRivals,
                       &Search::settleOtherTrials, &Search::tryBuildSteps})
      if (Error Failed = (this->*Each)())
        return Failed;
    if (Error Failed = Rewrites.offerInexact())
      return Failed;
    if (Error Failed = Rewrites.offerSmallest(Result))
      return Failed;
    return Eval.confirm(Program.Kept, Result, Confirmed);
  }

  void plan(Optimization &Result) {
    double Seconds = Rewrites.plan();
    for (PlannedRemedy &Each : Job.Work.Remedies)
      if (isWaiting(Each)) {
        Each.Log.Verdict = TriedCandidate::NotTried;
        Seconds += *(Each.Log.SecondsNeeded = Eval.trialSeconds(Each.What));
      }
    for (const PlannedRemedy &Each : Job.Work.Remedies)
      Result.Changes.push_back(Each.Log);
    Rewrites.list(Result.Nests);
    Result.BudgetNeeded =
        Seconds - Eval.spareSeconds({}, /*HasOpenNests=*/true);
  }

  void report(Optimization &Result) {
    Program.settle(Confirmed);
    bool LackedTime = false;
    double Seconds = Rewrites.report(Result.Nests, LackedTime);
    for (PlannedRemedy &Each : Job.Work.Remedies) {
      if (isWaiting(Each)) {
        LackedTime = true;
        Each.Log.reject(TriedCandidate::NotTried, "there was no time");
        Each.Log.SecondsNeeded = Eval.trialSeconds(Each.What);
      }
      Seconds += Each.Log.SecondsNeeded.value_or(0);
      Result.Changes.push_back(Each.Log);
    }
    for (PatchChange &Own : Result.Fastest.Changes)
      for (const TriedChange &Each : Result.Changes)
        if (Each.Solution == Own.Name && Each.Verdict == TriedCandidate::Kept)
          Own.Gain = Each.Gain;
    // It stands on what the confirmation says of the fastest.
    if (Result.Fastest.Lines <= Result.Smallest.Lines)
      Result.Smallest = {};
    if (Seconds > 0)
      Result.BudgetNeeded = Seconds;
    Result.RefutesEarlier = Program.HasRefuted;
    Result.Outcome = !Result.Fastest.Patch.empty() ? Optimization::Faster
                     : !Result.Shares.empty() ? Optimization::FasterBySettings
                     : LackedTime             ? Optimization::OutOfTime
                     : Seconds > 0            ? Optimization::Inconclusive
                                              : Optimization::NoGain;
  }

  ArrayRef<Change> kept() const { return Program.Kept; }

private:
  static bool isWaiting(const PlannedRemedy &Own) {
    return Own.Log.Verdict == TriedCandidate::Unfinished;
  }
  static bool isLikely(const PlannedRemedy &Own) {
    return Own.Log.Expected >= LikelyGain;
  }

  /// The share of the run that it is expected to save, for each second of its
  /// trial.
  double rateOf(const PlannedRemedy &Own) const {
    return (1 - 1 / Own.Log.Expected.value_or(NegligibleGain)) /
           Eval.trialSeconds(Own.What);
  }

  /// If there is time. It gets at least what a short trial takes.
  Error tryRemedy(PlannedRemedy &Own, double Seconds, StringRef Instead = "") {
    double Least = Eval.trialSeconds(Own.What);
    if (Program.spareSeconds() < Least)
      return Error::success();
    Job.Progress("trying " + Own.Log.Solution +
                 (Instead.empty() ? "" : " in the place of another change"));
    if (Instead.empty())
      TriedOn[&Own] = Program.Kept;
    return Program.challenge(Own.What, Own.Log, std::max(Seconds, Least),
                             Instead);
  }

  Error tryLikelySettings() {
    Program.HasOpenNests = Rewrites.promise() > 0 || mayGetThreads();
    double Floor = Program.HasOpenNests
                       ? (1 - ShareOfOneTrial) * Program.spareSeconds()
                       : 0;
    bool IsFirst = true;
    for (PlannedRemedy &Each : Job.Work.Remedies) {
      if (!isWaiting(Each) || !isLikely(Each) || !Each.What.Parts.empty() ||
          !Each.What.Origin.Step.empty())
        continue;
      // The first may take more, if one race still fits.
      double Left = Program.spareSeconds() - Eval.trialSeconds(Each.What);
      if (Left < (std::exchange(IsFirst, false)
                      ? std::min(Floor, Eval.raceSeconds())
                      : Floor))
        continue;
      if (Error Failed = tryRemedy(
              Each, std::min(Program.spareSeconds() - Floor,
                             ShareOfOneTrial * Program.spareSeconds())))
        return Failed;
    }
    return Error::success();
  }

  bool mayGetThreads() const {
    return llvm::any_of(Job.Nests,
                        [](const HotNest &Hot) { return Hot.Threads > 1; });
  }

  /// Threads come on top of the best chains, so those are searched first.
  Error searchOneCore() {
    constexpr double ForThreads = 0.3;
    Program.HasOpenNests = true;
    auto Seconds = [&, Kept = ForThreads * Program.spareSeconds()] {
      return Program.spareSeconds() - std::max(Kept, Eval.raceSeconds());
    };
    while (Rewrites.promise() > 0 && Seconds() > Eval.raceSeconds())
      if (Error Failed = Rewrites.race(Seconds()))
        return Failed;
    Rewrites.addThreads();
    return Program.spareSeconds() > 0 ? Rewrites.race(Program.spareSeconds())
                                      : Error::success();
  }

  /// A race leaves time for the remedies that promise more for each second.
  Error searchNests() {
    // Proposers hope for more than rules expect.
    constexpr double Chance = 0.5;
    if (Error Failed = mayGetThreads() ? searchOneCore() : Error::success())
      return Failed;
    for (bool IsFirst = true; Rewrites.promise() > 0; IsFirst = false) {
      double Rate = Chance * Rewrites.promise() / Eval.raceSeconds(),
             Seconds = Program.spareSeconds();
      for (const PlannedRemedy &Each : Job.Work.Remedies)
        if (double Own = Eval.trialSeconds(Each.What);
            !IsFirst && isWaiting(Each) && rateOf(Each) > Rate && Own < Seconds)
          Seconds -= Own;
      if (Seconds < (IsFirst ? Chance : 1) * Eval.raceSeconds())
        break;
      if (Error Failed = Rewrites.race(Seconds))
        return Failed;
      // A winner that fails a check leaves its nest with ideas to try again.
      if (Error Failed =
              Rewrites.promise() > 0 ? Error::success() : Rewrites.decide())
        return Failed;
    }
    if (Error Failed = Rewrites.decide())
      return Failed;
    Program.HasOpenNests = false;
    return Rewrites.searchByTrials();
  }

  Error tryWaiting(bool WithSteps) {
    for (PlannedRemedy &Each : Job.Work.Remedies)
      if (isWaiting(Each) && Each.What.Origin.Step.empty() != WithSteps)
        if (Error Failed =
                tryRemedy(Each, ShareOfOneTrial * Program.spareSeconds()))
          return Failed;
    return Error::success();
  }

  Error tryOtherRemedies() { return tryWaiting(/*WithSteps=*/false); }

  Error tryBuildSteps() {
    if (Error Failed = tryWaiting(/*WithSteps=*/true))
      return Failed;
    return settleTrials(/*WithSteps=*/true);
  }

  static bool shapesCode(const Change &Own) {
    return !Own.Parts.empty() || Own.With.changesBuild();
  }

  /// A likely remedy that adds nothing to another may do better in its place.
  /// And flags may do better without a patch that was timed without them.
  Error tryRivals() {
    for (PlannedRemedy &Each : Job.Work.Remedies)
      for (const Change &Other : TriedOn[&Each]) {
        if (!isLikely(Each) || !shapesCode(Each.What) || !shapesCode(Other) ||
            !Program.isKept(Other.Key) ||
            !llvm::is_contained(
                {TriedCandidate::NoGain, TriedCandidate::FailedBuild},
                Each.Log.Verdict))
          continue;
        TriedChange OnTop = Each.Log;
        if (Error Failed = tryRemedy(
                Each, ShareOfOneTrial * Program.spareSeconds(), Other.Key))
          return Failed;
        if (Each.Log.Verdict != TriedCandidate::Kept)
          Each.Log = OnTop;
      }
    auto Patch = llvm::find_if(
        Program.Kept, [](auto &Each) { return !Each.Rewrites.empty(); });
    auto Flags = llvm::find_if(
        Program.Kept, [](auto &Each) { return Each.With.changesBuild(); });
    if (Patch == Program.Kept.end() || Flags == Program.Kept.end() ||
        ShareOfOneTrial * Program.spareSeconds() < Eval.trialSeconds(*Flags))
      return Error::success();
    Job.Progress("trying the flags without the patch");
    return Program.tryWithout(std::string(Patch->Key),
                              Eval.trialSeconds(*Flags));
  }

  /// The time that is left goes to the inconclusive trials, the best first.
  Error settleTrials(bool WithSteps) {
    std::vector<PlannedRemedy *> Open;
    double Reserved = 0;
    for (PlannedRemedy &Each : Job.Work.Remedies)
      if (Each.Log.Verdict == TriedCandidate::Inconclusive &&
          Each.What.Origin.Step.empty() != WithSteps)
        Open.push_back(&Each);
      else if (isWaiting(Each) &&
               Eval.trialSeconds(Each.What) < Program.spareSeconds())
        Reserved += Eval.trialSeconds(Each.What);
    llvm::stable_sort(Open, [](auto *A, auto *B) {
      return A->Log.Gain->Ratio > B->Log.Gain->Ratio;
    });
    for (auto [Index, Each] : llvm::enumerate(Open))
      if (double Seconds = Program.spareSeconds() - Reserved;
          Seconds > Eval.trialSeconds(Each->What))
        if (Error Failed = tryRemedy(
                *Each, Index + 1 < Open.size() ? Seconds / 2 : Seconds))
          return Failed;
    return Error::success();
  }

  Error settleOtherTrials() { return settleTrials(/*WithSteps=*/false); }

  Evaluator &Eval;
  SearchJob Job;
  Contest Program;
  NestSearch Rewrites;
  /// What had been kept when each remedy was tried.
  std::map<const PlannedRemedy *, std::vector<Change>> TriedOn;
  Fates Confirmed;
};

} // namespace

Error search(Evaluator &Eval, SearchJob Job, Journal &Notes,
             Optimization &Result, std::vector<Change> &Unconfirmed) {
  Search Own(Eval, std::move(Job), Notes);
  Error Failed = Own.run(Result);
  Own.report(Result);
  if (Failed)
    Unconfirmed = Own.kept();
  return Failed;
}

void planSearch(Evaluator &Eval, SearchJob Job, Journal &Notes,
                Optimization &Result) {
  Search(Eval, std::move(Job), Notes).plan(Result);
}

} // namespace loopsmith::assist

// Each rewrite is derived again from its directives, and so proved on the code
// as it is now. Those rewrites are timed and compared in place, and their
// branches are counted. The patch's own text is then built, and its whole runs
// are compared with those of the program without it.

#include "assist/optimize/validate/Validator.h"

#include "analysis/statistics/Distribution.h"
#include "assist/edit/Diff.h"
#include "assist/optimize/evaluate/Patches.h"
#include "assist/optimize/evaluate/WholeRuns.h"
#include "assist/optimize/search/HotNests.h"
#include "assist/optimize/search/Optimizer.h"
#include "assist/optimize/search/SourceChanges.h"
#include "assist/optimize/validate/BranchCounts.h"
#include "assist/optimize/validate/PatchedSources.h"
#include "support/Interrupt.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

namespace {

class Validator {
public:
  Validator(Workspace &Space, const OptimizeOptions &Options, double Deadline,
            Validation &Result)
      : Space(Space), Options(Options), Runner(Space, Options, Deadline),
        Result(Result) {}

  Error run(const StoredResult &Stored, double LeastGain) {
    if (Error Failed = readPatchedSources(Space, Stored).moveInto(Sources)) {
      Result.Failures.push_back(toString(std::move(Failed)));
      return Runner.checkStop();
    }
    Result.WasApplied = Sources.WasApplied;
    Result.PatchName = Sources.IsSmallest ? SmallestName : PatchName;
    if (Error Failed = learnOriginal())
      return Failed;
    const PatchSeries &Series =
        Sources.IsSmallest ? Stored.Smallest : Stored.Fastest;
    if (Series.Changes.empty())
      Result.Runs.Warnings.emplace_back(
          "an earlier version of Loopsmith made this patch, so only whole runs "
          "can check it, and its guards are not counted");
    deriveAgain(Series);
    if (Error Failed = checkInPlace())
      return Failed;
    if (Error Failed = checkWholeRuns())
      return Failed;
    Runner.reportComparison(Result.Runs);
    judge(LeastGain);
    return Error::success();
  }

private:
  Error learnOriginal() {
    for (const auto &[Name, Text] : Sources.Without)
      if (Error Failed = Sources.WasApplied ? Space.replaceOriginal(Name, Text)
                                            : Error::success())
        return Failed;
    if (Error Failed = Runner.buildOriginal(/*Reuses=*/false))
      return Failed;
    if (Error Failed = Runner.profileOriginal(Measured))
      return Failed;
    Measured.Run.Raw.discard();
    if (Error Failed = Runner.learnOriginal())
      return Failed;
    Result.Runs.SecondsBefore = Runner.originalSeconds();
    return Runner.Builds.restoreSources();
  }

  void fail(const PatchChange &Own, const Twine &Cause) {
    Result.Failures.push_back(Space.intoProject(
        (Own.File + ":" + Twine(Own.Line) + ": " + Cause).str()));
  }

  /// The loops have moved by \p Shift lines.
  Expected<Candidate> derive(const HotNest &Hot, ArrayRef<StoredStep> Steps,
                             unsigned Shift) const {
    Candidate Made;
    for (const StoredStep &Each : Steps) {
      Expected<Directive> What = parseDirective(Each.Directive);
      if (!What)
        return What.takeError();
      if (llvm::none_of(loopTransformations(),
                        [&](auto *Kind) { return What->Name == Kind->Name; }))
        return failure("'" + Each.Directive + "' is no directive for a loop");
      Made.Steps.push_back(
          {*What, {Each.Line + Shift, Each.Column, Each.Part}});
    }
    Expected<Rewrite> Finished =
        applySteps(Hot.Source->region(), Made.Steps, permissionsFor(Options));
    if (!Finished)
      return Finished.takeError();
    Made.Finished = std::make_shared<Rewrite>(std::move(*Finished));
    Made.Log.Transformations = describeSteps(Made.Steps);
    return Made;
  }

  Expected<Candidate *> derive(const HotNest &Hot, const PatchChange &Stored) {
    unsigned Shift = Hot.Loop.Position.Line - Stored.Line;
    Candidate &Own = Candidates.emplace_back();
    if (Error Failed = derive(Hot, Stored.Steps, Shift).moveInto(Own))
      return Failed;
    if (!Stored.GeneralSteps.empty()) {
      Candidate &General = Candidates.emplace_back();
      if (Error Failed =
              derive(Hot, Stored.GeneralSteps, Shift).moveInto(General))
        return Failed;
      Own.General = &General;
      Own.Finished = std::make_shared<Rewrite>(
          withGeneralForm(*Own.Finished, *General.Finished));
    }
    if (Error Failed = Hot.Source->render(*Own.Finished).moveInto(Own.Edits))
      return Failed;
    return &Own;
  }

  /// What the proof needs now that the patch does not test. May be empty.
  static std::string findNewCondition(const PatchChange &Now,
                                      const PatchChange &Stored) {
    for (auto [New, Old] : llvm::zip(Now.Branches, Stored.Branches))
      if (!New.RunsWhen.empty() && New.RunsWhen != Old.RunsWhen)
        return New.RunsWhen;
    return "";
  }

  void deriveAgain(const PatchSeries &Series) {
    std::vector<PatchChange> Rewritten;
    for (const PatchChange &Each : Series.Changes)
      if (Each.Steps.empty())
        Result.Changes.push_back({Each, "it changes more than one nest"});
      else
        Rewritten.push_back(Each);
    Rewritten.resize(std::min<size_t>(Rewritten.size(), race::MostRegions));
    std::vector<Expected<HotNest>> Found =
        findNestsAgain(Rewritten, Measured, Runner, Result.Runs.Warnings);
    Nests.reserve(Found.size());
    for (auto [Stored, Hot] : llvm::zip(Rewritten, Found)) {
      if (!Hot) {
        fail(Stored, toString(Hot.takeError()));
        continue;
      }
      // Where another build has the original, nothing is left to prove.
      std::string Condition =
          llvm::join(Hot->Source->buildConditions(), " && ");
      Expected<Candidate *> Own = derive(*Hot, Stored);
      Stored.Line = Hot->Loop.Position.Line;
      ValidatedChange &Shown =
          Result.Changes.emplace_back(ValidatedChange{Stored});
      if (Condition != Stored.BuildCondition) {
        consumeError(Own.takeError());
        Shown.WhyUnchecked =
            "it was proved " +
            (Stored.BuildCondition.empty()
                 ? "for every build"
                 : "under '#if " + Stored.BuildCondition + "'") +
            ", and a proof for this one " +
            (Condition.empty() ? "needs no test"
                               : "needs '#if " + Condition + "'");
        if (Stored.BuildCondition.empty())
          fail(Stored, Shown.WhyUnchecked);
        continue;
      }
      if (!Own) {
        Shown.WhyUnchecked = "it can no longer be proved";
        fail(Stored, Shown.WhyUnchecked + ": " + toString(Own.takeError()));
        continue;
      }
      if (std::string New =
              findNewCondition(describeRewrite(Space, *Hot, **Own), Stored);
          !New.empty())
        fail(Stored, "the rewrite is now proved only where " + New +
                         ", which is not what the patch tests");
      Places.push_back(Result.Changes.size() - 1);
      Rewrites[Nests.size()] = *Own;
      Nests.push_back(std::move(*Hot));
    }
  }

  /// Whether the patch has the code of \p Own. Comments and the names of new
  /// functions hold line numbers, which may have changed.
  bool isInPatch(const PatchChange &Stored, const Candidate &Own) const {
    static const llvm::Regex LineNumber("(line|_loop)[0-9]+");
    auto Plain = [](std::string Text) {
      llvm::erase_if(Text, llvm::isSpace);
      for (std::string Old; Old != Text;)
        Text = LineNumber.sub("", Old = Text);
      return Text;
    };
    auto Patched = Sources.With.find(Stored.File);
    std::string Whole =
        Patched == Sources.With.end() ? "" : Plain(Patched->second);
    return llvm::all_of(Own.Edits, [&](const Edit &Each) {
      return StringRef(Whole).contains(Plain(Each.Text));
    });
  }

  Error checkInPlace() {
    constexpr double ForCounting = 0.2;
    if (Nests.empty())
      return Error::success();
    Expected<RaceFolder> Folder = RaceFolder::create(Space);
    if (!Folder)
      return Folder.takeError();
    InPlace Timers(Runner, std::move(*Folder), Nests, permissionsFor(Options));
    Options.Progress("counting how often each guard passes");
    Expected<BranchCounts> Counted =
        countBranches(Timers, Rewrites, ForCounting * Options.BudgetSeconds);
    if (!Counted)
      return Counted.takeError();
    Result.CountedAll = Counted->SawEnd;
    for (const auto &[Nest, Counts] : Counted->Counts) {
      Result.Changes[Places[Nest]].Instances = Counts[0];
      Result.Changes[Places[Nest]].Taken = ArrayRef(Counts).drop_front();
    }
    Options.Progress("timing and checking the nests in place");
    if (Error Failed = Timers.survey())
      return Failed;
    Winners Timed;
    for (auto [Nest, Own] : Rewrites)
      if (Nests[Nest].WhyNotInPlace.empty())
        Timed[Nest] = Own;
    if (Error Failed = Timers.prove(Timed, 0, 0))
      return Failed;
    Result.Runs.Deviation = Timers.Deviation;
    for (auto [Nest, Own] : Rewrites) {
      const HotNest &Hot = Nests[Nest];
      ValidatedChange &Shown = Result.Changes[Places[Nest]];
      if (Own->Log.isRejected())
        fail(Shown.Stored, Own->Log.Detail);
      Shown.NestGain = Own->Log.NestGain;
      Shown.Checks = isInPatch(Shown.Stored, *Own) ? Own->Log.Checks : 0;
      Shown.WhyUnchecked =
          Shown.Checks ? ""
          : Own->Log.Checks
              ? "the patch has other code than its directives give"
          : !Hot.WhyNotInPlace.empty() ? Hot.WhyNotInPlace
          : !Hot.WhyUnchecked.empty()  ? Hot.WhyUnchecked
                                       : "it was not reached";
      if (!Shown.NestGain)
        Timed.erase(Nest);
    }
    if (!Timed.empty())
      Result.Runs.Projected = projectGain(Nests, Timed);
    return Error::success();
  }

  Error checkWholeRuns() {
    constexpr double Seconds = 10, Leeway = 1.3;
    constexpr unsigned LeastRounds = 6;
    Options.Progress("building and running the patch");
    Change Patch{"patch", {}, {{"patch", {}}}};
    for (const auto &[Name, Text] : Sources.With)
      Patch.Parts[0].second[Space.root() + "/" + Name] =
          editsBetween(Sources.Without.at(Name), Text);
    WholeRuns Whole(Runner);
    TriedCandidate Log;
    Expected<Stage *> Built = Whole.stageOf({Patch}, Log);
    if (!Built)
      return Built.takeError();
    Rounds Times(After + 1);
    auto Time = [&](size_t Who) -> Expected<double> {
      Expected<RunResult> Run =
          Runner.run(Who == After ? (*Built)->Built : Runner.original());
      if (!Run)
        return Run.takeError();
      if (Run->Verdict != RunResult::Good)
        Log.Detail = Run->Problem;
      Result.Runs.Deviation = std::max(Result.Runs.Deviation, Run->Deviation);
      return Run->Seconds;
    };
    double Pair = 2 * Runner.costOf(Runner.originalSeconds());
    while (*Built && Log.Detail.empty() && Runner.runsWhole() &&
           Runner.secondsLeft() > Leeway * Pair + 1 &&
           Times.count() <
               std::clamp<double>(Seconds / Pair, LeastRounds, UsualRounds))
      if (Error Failed = Times.add(Time))
        return Failed;
    if (!*Built || !Log.Detail.empty())
      Result.Failures.push_back("with the patch, " + Log.Detail);
    Optimization &Runs = Result.Runs;
    Runs.IsProjected = Times.count() < FewestRounds;
    Runs.Total = Runs.IsProjected
                     ? Runs.Projected
                     : pairedSpeedup(Times.of(Before), Times.of(After));
    if (!Runs.IsProjected) {
      Runs.SecondsBefore = median(Times.of(Before));
      Runs.SecondsWithSettings = median(Times.of(After));
    }
    return Error::success();
  }

  void judge(double LeastGain) {
    const Optimization &Runs = Result.Runs;
    bool IsChecked =
        !Result.Changes.empty() &&
        llvm::all_of(Result.Changes, [](const ValidatedChange &Each) {
          return Each.Checks || Each.Instances == 0;
        });
    if (Result.Failures.empty() && !IsChecked &&
        (!Runs.RanWhole || !Runs.WhyNoOutput.empty()))
      Result.Failures.push_back("the results could not be compared, since " +
                                (Runs.RanWhole
                                     ? Runs.WhyNoOutput
                                     : "no whole run fits; raise --budget"));
    if (Runs.Total && Runs.Total->High < LeastGain)
      Result.Failures.push_back(llvm::formatv(
          "its speedup is below {0:f2}x, the least that is asked", LeastGain));
  }

  Workspace &Space;
  const OptimizeOptions &Options;
  Bench Runner;
  Validation &Result;
  PatchedSources Sources;
  Profiles Measured;
  std::vector<HotNest> Nests;
  /// For each of those, its index in the result's changes.
  std::vector<size_t> Places;
  std::deque<Candidate> Candidates;
  Winners Rewrites;
};

} // namespace

Error validate(OptimizeOptions Options, const StoredResult &Stored,
               double LeastGain, Validation &Result) {
  deferInterrupts();
  double Deadline = monotonicSeconds() + Options.BudgetSeconds;
  // No rule asks for more than one profile.
  rules::RuleBase NoRules;
  Options.Rules = &NoRules;
  std::unique_ptr<Workspace> Space;
  if (Error Failed = openWorkspace(Options, Result.Runs).moveInto(Space))
    return Failed;
  return Validator(*Space, Options, Deadline, Result).run(Stored, LeastGain);
}

} // namespace loopsmith::assist

// The stages are the original, then the patch, then one more setting at a
// time. All run in fresh rounds, of a number fixed beforehand. Nothing was
// chosen by these, so their figures are the ones to report.
//
// Whole runs are often too noisy to show the gain of a nest that holds a tenth
// of the time. A patch that was proved in place therefore stands unless these
// runs speak against it, and its figure is then the projected one.

#include "assist/optimize/evaluate/Confirmation.h"

#include "analysis/statistics/Distribution.h"
#include "assist/optimize/evaluate/BuiltLoops.h"
#include "assist/optimize/evaluate/Patches.h"
#include "assist/optimize/evaluate/Settings.h"
#include "assist/optimize/evaluate/Trial.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace loopsmith::assist {

/// The confirmation narrows its interval for this long, if rounds are short.
constexpr double ConfirmationSeconds = 5;
/// With fewer samples in the nests, a run says too little about them.
constexpr uint64_t FewestNestSamples = 10;

/// The samples in the lines that \p Edits replace, or in those that they write.
/// Code with no line of its own, such as a call to memset that stands for a
/// loop, is missed; the figure is then too good, and only ever an aside.
static double samplesIn(const LineProfile &Profile, const Workspace &Space,
                        const EditsByFile &Edits, bool Patched) {
  LinesByFile Lines = editedLines(Space, Edits, Patched);
  double Samples = 0;
  for (const LineProfile::Place &Each : Profile.Places)
    if (holdsAny(Lines, Each.Chain))
      Samples += Each.Samples;
  return Samples;
}

namespace {

class Confirmation {
public:
  Confirmation(WholeRuns &Whole, ArrayRef<HotNest> Nests,
               ArrayRef<Change> Given, Optimization &Result, Fates &Into)
      : Whole(Whole), Runner(Whole.Runner), Nests(Nests), Result(Result),
        Into(Into), Kept(inBuildOrder(Given)) {}

  Error run() {
    while (!Kept.empty()) {
      Expected<bool> IsBuilt = buildStages();
      if (!IsBuilt)
        return IsBuilt.takeError();
      if (!*IsBuilt)
        continue;
      if (Error Failed = measure())
        return Failed;
      size_t Weak = 1;
      while (Weak < Stages.size() && holds(Weak))
        ++Weak;
      if (Weak == Stages.size())
        break;
      bool IsTop = Weak + 1 == Stages.size();
      drop(Weak);
      // The stages below it have been measured.
      if (IsTop) {
        Stages.pop_back();
        break;
      }
    }
    if (!Kept.empty())
      report();
    return Error::success();
  }

private:
  size_t patchSize() const {
    return llvm::count_if(Kept, [](auto &Each) { return Each.isSourceOnly(); });
  }

  bool isPatch(size_t Index) const { return Index == 1 && patchSize(); }

  /// Null unless the patch has rewrites that were proved in place.
  const Change *provedRewrites() const {
    auto Found =
        llvm::find_if(Kept, [](auto &Each) { return !Each.Rewrites.empty(); });
    return Found == Kept.end() ? nullptr : &*Found;
  }

  /// Drops the changes from \p Begin up to \p End.
  void drop(size_t Begin, size_t End, const TriedCandidate &Fate) {
    for (size_t Index = Begin; Index < End; ++Index)
      Into[Kept[Index].Key] = Fate;
    Result.Warnings.push_back(
        (Kept[Begin].isSourceOnly() ? "the patch"
                                    : Kept[Begin].Origin.Solution) +
        " was dropped in the confirmation: " + Fate.Detail);
    Kept.erase(Kept.begin() + Begin, Kept.begin() + End);
  }

  void drop(size_t Index) {
    TriedCandidate Fate;
    Fate.reject(TriedCandidate::WrongOutput, Problems[Index]);
    if (Problems[Index].empty() && Times.count() < 2 && isPatch(Index) &&
        provedRewrites()) {
      Fate.reject(
          TriedCandidate::Unconfirmed,
          llvm::formatv("its whole run gave {0:f2}x", roughGain().Ratio));
    } else if (Problems[Index].empty() && Times.count() < 2) {
      Fate.reject(TriedCandidate::Unconfirmed, "there was no time to run it");
      Fate.SecondsNeeded = 2 * FewestRounds * roundSeconds();
    } else if (Problems[Index].empty()) {
      Speedup Own = gain(Index - 1, Index);
      Fate.reject(TriedCandidate::Unconfirmed,
                  llvm::formatv("it gave {0:f2}x ({1:f2} to {2:f2})", Own.Ratio,
                                Own.Low, Own.High));
      if (Own.High >= NegligibleGain && !(isPatch(Index) && provedRewrites()))
        Fate.SecondsNeeded =
            factorToSettle(Own) * Times.count() * roundSeconds();
      if (isPatch(Index))
        Result.Overall = Own;
    }
    drop(Stages[Index - 1]->Changes.size(), Stages[Index]->Changes.size(),
         Fate);
  }

  /// Returns false if it has had to drop a change.
  Expected<bool> buildStages() {
    Stages.clear();
    for (size_t Count = 0; Count <= Kept.size();
         Count = std::max(Count + 1, patchSize())) {
      TriedCandidate Log;
      Expected<Stage *> Made =
          Whole.stageOf(ArrayRef(Kept).take_front(Count), Log);
      if (!Made)
        return Made.takeError();
      if (!*Made) {
        drop(Stages.back()->Changes.size(), Count, Log);
        return false;
      }
      Stages.push_back(*Made);
    }
    return true;
  }

  Speedup gain(size_t From, size_t To) const {
    return pairedSpeedup(Times.of(From), Times.of(To));
  }

  /// The patch's. Without rounds, it is that of the runs that checked it.
  Speedup roughGain() const {
    return Times.count() > 2
               ? gain(0, 1)
               : roughSpeedup(Times.count() == 2 ? gain(0, 1).Ratio
                                                 : Runner.originalSeconds() /
                                                       Stages[1]->Seconds);
  }

  bool isClear(size_t From, size_t To) const {
    return Times.count() >= 2 && gain(From, To).Ratio >= SmallestGain &&
           gain(From, To).Low > 1;
  }

  bool showsPatch() const {
    return isClear(0, 1) &&
           (!provedRewrites() ||
            supersedes(gain(0, 1), provedRewrites()->Projected));
  }

  /// By the samples of the real program, if it has enough.
  std::optional<Speedup> gainInNests() const {
    if (Times.count() < 2 || llvm::any_of(InNests, [](auto &Each) {
          return *llvm::min_element(Each) < FewestNestSamples;
        }))
      return std::nullopt;
    return pairedSpeedup(InNests[0], InNests[1]);
  }

  /// The real program may inline and lay out the original better than the
  /// harness did. The patch must show a part of its gain there.
  bool isRefuted(const Change &Proved) const {
    constexpr double LeastPart = 0.25;
    if (refutes(roughGain(), Proved.Projected))
      return true;
    double Coverage = 0, Left = 0;
    for (auto [Nest, Own] : Proved.Rewrites) {
      Coverage += Nests[Nest].Coverage;
      Left += Nests[Nest].Coverage / Own->gain();
    }
    std::optional<Speedup> Sampled = gainInNests();
    // Time in callees has no samples in the nests' lines.
    bool SeesNests =
        Sampled && llvm::sum_of(InNests[0]) > Coverage * AllSamples / 2;
    return SeesNests && Sampled->Ratio < std::pow(Coverage / Left, LeastPart) &&
           Sampled->High < Coverage / Left;
  }

  bool holds(size_t Index) const {
    const Change *Proved = isPatch(Index) ? provedRewrites() : nullptr;
    return Problems[Index].empty() &&
           (isClear(Index - 1, Index) || (Proved && !isRefuted(*Proved)));
  }

  double roundSeconds() const {
    double Seconds = 0;
    for (const Stage *Each : Stages)
      Seconds += Runner.costOf(Each->Seconds);
    return Seconds;
  }

  unsigned roundsWanted() const {
    constexpr double RoundsForProved = 6;
    double Wanted = std::max(ConfirmationSeconds / roundSeconds(),
                             provedRewrites() ? RoundsForProved : 0);
    for (const Stage *Each : Stages)
      Wanted = std::max<double>(Wanted, Each->Rounds);
    return std::clamp<unsigned>(Wanted, FewestRounds, MostRounds);
  }

  /// A patch that was proved in place stands anyway. More rounds may give it a
  /// measured figure.
  bool mayYetShow() const {
    constexpr double Visible = 1.08;
    const Change *Proved = provedRewrites();
    return Proved && Stages.size() == 2 && Times.count() < UsualRounds &&
           !showsPatch() && Proved->Projected.Low > Visible;
  }

  Error measure() {
    // Runs vary, and the report is still to be written.
    constexpr double Leeway = 1.3, ReportSeconds = 1;
    auto HasTime = [&](unsigned Count) {
      return Runner.secondsLeft() >
             Count * Leeway * roundSeconds() + ReportSeconds;
    };
    Times = Rounds(Stages.size());
    InNests = {};
    AllSamples = 0;
    Problems.assign(Stages.size(), "");
    if (!HasTime(2))
      return Error::success();
    Runner.Options.Progress("confirming the whole against the original");
    // Only a nest's edits replace the lines that take the time. Starting the
    // sampler would weigh on a very short run.
    constexpr double ShortestSampled = 0.04;
    EditsByFile Edits = Stages[1]->edits();
    bool Samples = patchSize() == 1 && provedRewrites() &&
                   Stages[1]->Seconds >= ShortestSampled;
    auto Time = [&](size_t Who) -> Expected<double> {
      Expected<RunResult> Run =
          Runner.run(Stages[Who]->Built, {false, Samples});
      if (!Run)
        return Run.takeError();
      if (Run->Verdict != RunResult::Good)
        Problems[Who] = Run->Problem;
      Deviation = std::max(Deviation, Run->Deviation);
      if (Who < 2)
        InNests[Who].push_back(
            samplesIn(Run->Profile, Runner.Space, Edits, Who == 1));
      AllSamples += Who ? 0 : Run->Profile.Samples;
      return Run->Seconds;
    };
    for (unsigned Wanted = roundsWanted();
         (Times.count() < Wanted || mayYetShow()) && HasTime(1);)
      if (Error Failed = Times.add(Time))
        return Failed;
    if (!Problems[0].empty())
      return failure("the original failed in a later run: " + Problems[0]);
    return Error::success();
  }

  void report() const {
    size_t Top = Stages.size() - 1;
    if (const Change *Proved = provedRewrites())
      Result.Projected = Proved->Projected;
    for (size_t Index = 1; Index <= Top; ++Index) {
      Share &Own = Result.Shares.emplace_back(
          isPatch(Index)
              ? Share{"patch", {}}
              : describeSettings(*Stages[Index], Runner.Builds.commands()));
      Own.IsProjected = isPatch(Index) && !showsPatch();
      Own.Gain = Own.IsProjected ? *Result.Projected : gain(Index - 1, Index);
      Result.Total = Result.Total ? *Result.Total * Own.Gain : Own.Gain;
    }
    Result.IsProjected =
        Top == 1 ? Result.Shares[0].IsProjected : !isClear(0, Top);
    if (!Result.IsProjected)
      Result.Total = gain(0, Top);
    Result.Deviation =
        std::max({Result.Deviation, Stages[Top]->Deviation, Deviation});
    for (const Change &Each : Kept)
      Into[Each.Key].Verdict = TriedCandidate::Kept;
    addPatches(Runner, Nests, Kept, isPatch(1) ? &Stages[1]->Built : nullptr,
               Result);
    if (Times.count() < 2)
      return;
    Result.SecondsBefore = median(Times.of(0));
    Result.SecondsWithSettings = median(Times.of(Top));
    if (!isPatch(1))
      return;
    Result.Overall = gain(0, 1);
    Result.SecondsAfter = median(Times.of(1));
    Result.InNests = gainInNests();
  }

  WholeRuns &Whole;
  Bench &Runner;
  ArrayRef<HotNest> Nests;
  Optimization &Result;
  Fates &Into;
  std::vector<Change> Kept;
  std::vector<const Stage *> Stages;
  Rounds Times{1};
  /// For each round: of the original, and of the patch.
  std::array<std::vector<double>, 2> InNests;
  double AllSamples = 0;
  std::vector<std::string> Problems;
  double Deviation = 0;
};

} // namespace

Error confirm(WholeRuns &Whole, ArrayRef<HotNest> Nests, ArrayRef<Change> Kept,
              Optimization &Result, Fates &Into) {
  return Confirmation(Whole, Nests, Kept, Result, Into).run();
}

} // namespace loopsmith::assist

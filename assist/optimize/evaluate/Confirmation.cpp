// The stages are the original, then the patch, then one more setting at a
// time. All run in fresh rounds, of a number fixed beforehand. Nothing was
// chosen by these, so their figures are the ones to report.

#include "assist/optimize/evaluate/Confirmation.h"

#include "assist/edit/Diff.h"
#include "assist/optimize/evaluate/BuiltLoops.h"
#include "assist/optimize/evaluate/Settings.h"
#include "assist/optimize/evaluate/Trial.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// The confirmation narrows its interval for this long, if rounds are short.
constexpr double ConfirmationSeconds = 10;
/// With fewer samples in the nests, a run says too little about them.
constexpr uint64_t FewestNestSamples = 10;

std::string patchOf(const Workspace &Space, const EditsByFile &Edits,
                    EditsByFile Earlier) {
  // Only edits that have been built come here.
  Earlier = llvm::cantFail(Space.inOriginals(Earlier));
  std::string Text;
  for (const auto &[Path, Own] : llvm::cantFail(Space.inOriginals(Edits))) {
    std::string Original = Space.originalText(Path).value_or("");
    std::string Old = applyEdits(Original, Earlier[Path]).Text;
    llvm::append_range(Earlier[Path], Own);
    Text += unifiedDiff(*Space.relative(Path), Old,
                        applyEdits(Original, Earlier[Path]).Text);
  }
  return Text;
}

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
  Confirmation(Evaluator &Eval, Optimization &Result)
      : Eval(Eval), Runner(Eval.Runner), Result(Result) {
    for (const Stage &Each : Eval.History)
      if (Stages.size() == 2 && Each.Changes.back().isSourceOnly())
        Stages.back() = Each;
      else
        Stages.push_back(Each);
  }

  Error climb() {
    while (Stages.size() > 1) {
      Runner.Options.Progress("confirming the whole against the original");
      if (Error Failed = measure())
        return Failed;
      size_t Weak = 1;
      while (Weak < Stages.size() && holds(Weak))
        ++Weak;
      if (Weak == Stages.size())
        break;
      Expected<bool> HasNew = remove(Weak);
      if (!HasNew || !*HasNew)
        return HasNew.takeError();
    }
    return Error::success();
  }

  void report(std::set<std::string> &Confirmed) const {
    if (Stages.size() == 1)
      return;
    const Stage &Top = Stages.back();
    Speedup Total = gain(0, Stages.size() - 1);
    if (Total.Low <= 1 || Total.Ratio < SmallestGain)
      return;
    Result.Total = Total;
    Result.SecondsBefore = median(Times.of(0));
    Result.SecondsWithSettings = median(Times.of(Stages.size() - 1));
    Result.Deviation = std::max(Top.Deviation, Deviation);
    for (size_t Index = 1; Index < Stages.size(); ++Index) {
      Result.Shares.push_back(
          isPatch(Index)
              ? Share{"patch", {}}
              : describeSettings(Stages[Index], Runner.Builds.commands()));
      Result.Shares.back().Gain = gain(Index - 1, Index);
    }
    EditsByFile Earlier;
    for (const Change &Each : Top.Changes) {
      Confirmed.insert(Each.Key);
      for (const auto &[Name, Edits] : Each.Parts) {
        Result.PatchParts.emplace_back(Name,
                                       patchOf(Runner.Space, Edits, Earlier));
        for (const auto &[File, Own] : Edits)
          llvm::append_range(Earlier[File], Own);
      }
    }
    Result.Patch = patchOf(Runner.Space, Top.edits());
    Result.Outcome = isPatch(1) ? "faster" : "faster-by-settings";
    if (!isPatch(1))
      return;
    Result.Before = findPatchedLoops(Runner.Space, Stages[0].Built,
                                     Stages[1].edits(), /*Patched=*/false);
    Result.After = findPatchedLoops(Runner.Space, Stages[1].Built,
                                    Stages[1].edits(), /*Patched=*/true);
    Result.Overall = gain(0, 1);
    Result.SecondsAfter = median(Times.of(1));
    if (std::min(*llvm::min_element(InNests[0]),
                 *llvm::min_element(InNests[1])) >= FewestNestSamples)
      Result.InNests = pairedSpeedup(InNests[0], InNests[1]);
  }

private:
  bool isPatch(size_t Index) const {
    return Index == 1 && Stages[1].Changes.back().isSourceOnly();
  }

  Speedup gain(size_t From, size_t To) const {
    return pairedSpeedup(Times.of(From), Times.of(To));
  }

  bool holds(size_t Index) const {
    Speedup Own = gain(Index - 1, Index);
    return Problems[Index].empty() && Own.Ratio >= SmallestGain && Own.Low > 1;
  }

  Error measure() {
    double RoundSeconds = 0;
    for (const Stage &Each : Stages)
      RoundSeconds += Runner.costOf(Each.Seconds);
    unsigned Wanted = std::clamp<unsigned>(
        std::max<double>(Stages.back().Rounds,
                         ConfirmationSeconds / RoundSeconds),
        FewestRounds, MostRounds);
    Times = Rounds(Stages.size());
    InNests = {};
    Problems.assign(Stages.size(), "");
    // Only a nest's edits replace the lines that take the time. Starting the
    // sampler would weigh on a very short run.
    constexpr double ShortestSampled = 0.04;
    EditsByFile Edits = Stages[1].edits();
    bool Samples = isPatch(1) && Stages[1].Seconds >= ShortestSampled &&
                   llvm::all_of(Stages[1].Changes, [](auto &Each) {
                     return Each.Origin.Solution.empty();
                   });
    auto Time = [&](size_t Who) -> Expected<double> {
      Expected<RunResult> Run = Runner.run(Stages[Who].Built, {false, Samples});
      if (!Run)
        return Run.takeError();
      if (Run->Verdict != RunResult::Good)
        Problems[Who] = Run->Problem;
      Deviation = std::max(Deviation, Run->Deviation);
      if (Who < 2)
        InNests[Who].push_back(
            samplesIn(Run->Profile, Runner.Space, Edits, Who == 1));
      return Run->Seconds;
    };
    while (Times.count() < Wanted &&
           (Times.count() < 2 || Runner.secondsLeft() > 2 * RoundSeconds))
      if (Error Failed = Times.add(Time))
        return Failed;
    if (!Problems[0].empty())
      return failure("the original failed in a later run: " + Problems[0]);
    return Error::success();
  }

  /// Builds the stages after \p Weak again without it, if there is time.
  /// Returns whether there are such, which must then be measured.
  Expected<bool> remove(size_t Weak) {
    Speedup Own = gain(Weak - 1, Weak);
    std::string Name = isPatch(Weak)
                           ? "the patch"
                           : Stages[Weak].Changes.back().Origin.Solution;
    if (isPatch(Weak) && Problems[Weak].empty())
      Result.Overall = Own;
    Result.Warnings.push_back(
        Name + " was dropped in the confirmation: " +
        (Problems[Weak].empty()
             ? llvm::formatv("it gave {0:f2}x ({1:f2} to {2:f2})", Own.Ratio,
                             Own.Low, Own.High)
                   .str()
             : Problems[Weak]));
    std::vector<Stage> Above(Stages.begin() + Weak + 1, Stages.end());
    Stages.resize(Weak);
    for (const Stage &Each : Above) {
      double Needed =
          2 * Runner.Builds.fullSeconds() +
          FewestRounds * (Stages.size() + 2) * Runner.originalSeconds();
      if (Runner.secondsLeft() < Needed)
        break;
      TriedCandidate Unused;
      auto Made = Eval.prepare(Stages.back(), Each.Changes.back(), Unused);
      if (!Made)
        return Made.takeError();
      if (*Made) {
        Stages.push_back(**Made);
        Stages.back().Rounds = Each.Rounds;
      }
    }
    return Stages.size() > Weak;
  }

  Evaluator &Eval;
  Bench &Runner;
  Optimization &Result;
  std::vector<Stage> Stages;
  Rounds Times{1};
  std::array<std::vector<double>, 2> InNests;
  std::vector<std::string> Problems;
  double Deviation = 0;
};

} // namespace

Error confirm(Evaluator &Eval, Optimization &Result,
              std::set<std::string> &Confirmed) {
  Confirmation Steps(Eval, Result);
  if (Error Failed = Steps.climb())
    return Failed;
  Steps.report(Confirmed);
  return Error::success();
}

} // namespace loopsmith::assist

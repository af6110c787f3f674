// The ladder has the original, then the patch, then one more setting on each
// rung. All run in fresh rounds, of a number fixed beforehand. Nothing was
// chosen by these, so their figures are the ones to report.

#include "assist/tune/Confirmation.h"

#include "assist/edit/Diff.h"
#include "assist/tune/BuiltLoops.h"
#include "assist/tune/Settings.h"
#include "assist/tune/Trial.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// The confirmation narrows its interval for this long, if rounds are short.
constexpr double ConfirmationSeconds = 10;
/// With fewer samples in the nests, a run says too little about them.
constexpr uint64_t FewestNestSamples = 10;

std::string patchOf(const Workspace &Space, const EditsByFile &Edits,
                    EditsByFile Earlier) {
  std::string Text;
  for (const auto &[Path, Own] : Edits) {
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

class Ladder {
public:
  Ladder(Judge &Referee, Optimization &Result)
      : Referee(Referee), Runner(Referee.Runner), Result(Result) {
    for (const Stage &Each : Referee.History)
      if (Rungs.size() == 2 && Each.Changes.back().isSourceOnly())
        Rungs.back() = Each;
      else
        Rungs.push_back(Each);
  }

  Error climb() {
    while (Rungs.size() > 1) {
      Runner.Options.Progress("confirming the whole against the original");
      if (Error Failed = measure())
        return Failed;
      size_t Weak = 1;
      while (Weak < Rungs.size() && holds(Weak))
        ++Weak;
      if (Weak == Rungs.size())
        break;
      Expected<bool> HasNew = remove(Weak);
      if (!HasNew || !*HasNew)
        return HasNew.takeError();
    }
    return Error::success();
  }

  void report(std::set<std::string> &Confirmed) const {
    if (Rungs.size() == 1)
      return;
    const Stage &Top = Rungs.back();
    Speedup Total = gain(0, Rungs.size() - 1);
    if (Total.Low <= 1 || Total.Ratio < SmallestGain)
      return;
    Result.Total = Total;
    Result.SecondsBefore = median(Times.of(0));
    Result.SecondsWithSettings = median(Times.of(Rungs.size() - 1));
    Result.Deviation = std::max(Top.Deviation, Deviation);
    for (size_t Rung = 1; Rung < Rungs.size(); ++Rung) {
      Result.Shares.push_back(
          isPatch(Rung)
              ? Share{"patch", {}}
              : describeSettings(Rungs[Rung], Runner.Builds.commands()));
      Result.Shares.back().Gain = gain(Rung - 1, Rung);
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
    Result.Before = findPatchedLoops(Runner.Space, Rungs[0].Built,
                                     Rungs[1].edits(), /*Patched=*/false);
    Result.After = findPatchedLoops(Runner.Space, Rungs[1].Built,
                                    Rungs[1].edits(), /*Patched=*/true);
    Result.Overall = gain(0, 1);
    Result.SecondsAfter = median(Times.of(1));
    if (std::min(*llvm::min_element(InNests[0]),
                 *llvm::min_element(InNests[1])) >= FewestNestSamples)
      Result.InNests = pairedSpeedup(InNests[0], InNests[1]);
  }

private:
  bool isPatch(size_t Rung) const {
    return Rung == 1 && Rungs[1].Changes.back().isSourceOnly();
  }

  Speedup gain(size_t From, size_t To) const {
    return pairedSpeedup(Times.of(From), Times.of(To));
  }

  bool holds(size_t Rung) const {
    Speedup Own = gain(Rung - 1, Rung);
    return Problems[Rung].empty() && Own.Ratio >= SmallestGain && Own.Low > 1;
  }

  Error measure() {
    double RoundSeconds = 0;
    for (const Stage &Each : Rungs)
      RoundSeconds += Runner.costOf(Each.Seconds);
    unsigned Wanted = std::clamp<unsigned>(
        std::max<double>(Rungs.back().Rounds,
                         ConfirmationSeconds / RoundSeconds),
        FewestRounds, MostRounds);
    Times = Rounds(Rungs.size());
    InNests = {};
    Problems.assign(Rungs.size(), "");
    // Only a nest's edits replace the lines that take the time. Starting the
    // sampler would weigh on a very short run.
    constexpr double ShortestSampled = 0.04;
    EditsByFile Edits = Rungs[1].edits();
    bool Samples = isPatch(1) && Rungs[1].Seconds >= ShortestSampled &&
                   llvm::all_of(Rungs[1].Changes, [](auto &Each) {
                     return Each.Origin.Solution.empty();
                   });
    auto Time = [&](size_t Who) -> Expected<double> {
      Expected<RunResult> Run = Runner.run(Rungs[Who].Built, {false, Samples});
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

  /// Builds the rungs above \p Weak again without it, if there is time. Returns
  /// whether there are such, which must then be measured.
  Expected<bool> remove(size_t Weak) {
    Speedup Own = gain(Weak - 1, Weak);
    std::string Name = isPatch(Weak)
                           ? "the patch"
                           : Rungs[Weak].Changes.back().Origin.Solution;
    if (isPatch(Weak) && Problems[Weak].empty())
      Result.Overall = Own;
    Result.Warnings.push_back(
        Name + " was dropped in the confirmation: " +
        (Problems[Weak].empty()
             ? llvm::formatv("it gave {0:f2}x ({1:f2} to {2:f2})", Own.Ratio,
                             Own.Low, Own.High)
                   .str()
             : Problems[Weak]));
    std::vector<Stage> Above(Rungs.begin() + Weak + 1, Rungs.end());
    Rungs.resize(Weak);
    for (const Stage &Each : Above) {
      double Needed =
          2 * Runner.Builds.fullSeconds() +
          FewestRounds * (Rungs.size() + 2) * Runner.originalSeconds();
      if (Runner.secondsLeft() < Needed)
        break;
      TriedCandidate Unused;
      auto Made = Referee.prepare(Rungs.back(), Each.Changes.back(), Unused);
      if (!Made)
        return Made.takeError();
      if (*Made) {
        Rungs.push_back(**Made);
        Rungs.back().Rounds = Each.Rounds;
      }
    }
    return Rungs.size() > Weak;
  }

  Judge &Referee;
  Bench &Runner;
  Optimization &Result;
  std::vector<Stage> Rungs;
  Rounds Times{1};
  std::array<std::vector<double>, 2> InNests;
  std::vector<std::string> Problems;
  double Deviation = 0;
};

} // namespace

Error confirm(Judge &Referee, Optimization &Result,
              std::set<std::string> &Confirmed) {
  Ladder Steps(Referee, Result);
  if (Error Failed = Steps.climb())
    return Failed;
  Steps.report(Confirmed);
  return Error::success();
}

} // namespace loopsmith::assist

#include "assist/tune/Optimizer.h"

#include "assist/edit/Diff.h"
#include "assist/tune/NestSearch.h"
#include "assist/tune/Trial.h"
#include "assist/tune/ValueProfile.h"
#include "support/Interrupt.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

/// The confirmation narrows its interval for this long, if rounds are short.
constexpr double ConfirmationSeconds = 10;
/// With fewer samples in the nests, a run says too little about them.
constexpr uint64_t FewestNestSamples = 10;

static Error nothingToCompare(const Twine &Because) {
  return failure(Because +
                 ", so there is no result to compare; name a file that the "
                 "program writes with --output FILE, or give --check CMD");
}

namespace {

class Optimizer {
public:
  Optimizer(const Workspace &Space, const OptimizeOptions &Options,
            double Deadline, Optimization &Result)
      : Space(Space), Options(Options), Runner(Space, Options, Deadline),
        Result(Result) {}

  /// The order of the work. Each step needs all before it.
  Error run() {
    Expected<LineProfile> Profile = Runner.measureOriginal();
    if (!Profile)
      return Profile.takeError();
    Result.SecondsBefore = Best.Seconds = Runner.originalSeconds();
    if (!Runner.reference().comparedLines() && Options.CheckCommand.empty())
      return nothingToCompare(Runner.reference().varyingLines().empty()
                                  ? "the program prints nothing"
                                  : "all that the program prints changes from "
                                    "run to run");
    Nests = findHotNests(*Profile, Runner.Builds.commands(), Space,
                         Result.Warnings);
    if (Nests.empty())
      Result.Warnings.push_back(
          llvm::formatv("no loop of the project holds 3% of the {0} samples",
                        Profile->Samples));
    else if (Error Failed = learnValues())
      return Failed;
    if (Error Failed = search())
      return Failed;
    return Best.Built ? confirm() : Error::success();
  }

  /// Records what is known, however run() ended.
  void finish() {
    Result.ComparedLines = Runner.reference().comparedLines();
    Result.VaryingLines = Runner.reference().varyingLines();
    if (Result.Outcome == "faster")
      return;
    if (!Result.Overall)
      Result.UnconfirmedPatch = patch();
    for (TriedNest &Nest : Result.Nests)
      for (TriedCandidate &Each : Nest.Candidates)
        if (Each.Verdict == "kept")
          Each.Verdict = "unconfirmed";
  }

  bool ranOutOfTime() const {
    return Runner.secondsLeft() <= 0 && Result.SecondsBefore;
  }

private:
  Error learnValues() {
    Options.Progress("profiling the values that drive the hot loops");
    if (Error Failed = profileValues(Runner, Space, Nests))
      Result.Warnings.push_back(
          "no loop is specialized, since its values could "
          "not be profiled: " +
          toString(std::move(Failed)));
    return Runner.checkStop();
  }

  Error search() {
    double CoverageLeft = 0;
    for (const HotNest &Hot : Nests)
      CoverageLeft += Hot.Coverage;
    bool Unobserved = false, Tried = false;
    for (const HotNest &Hot : Nests) {
      TriedNest &Log = Result.Nests.emplace_back();
      Log.File = *Space.relative(Hot.Loop.Position.File);
      Log.Line = Hot.Loop.Position.Line;
      Log.Function = Hot.Loop.Function;
      Log.Coverage = Hot.Coverage;
      Options.Progress(llvm::formatv("{0}:{1} in {2}, {3:P0} of the time",
                                     Log.File, Log.Line, Log.Function,
                                     Log.Coverage));
      double Reserve =
          Runner.Builds.seconds() +
          FewestRounds * 1.2 * (Runner.originalSeconds() + Best.Seconds);
      // Half of a nest's share of the time is for its race and trial.
      double Allowance =
          (Runner.secondsLeft() - Reserve) * Hot.Coverage / CoverageLeft / 2;
      CoverageLeft -= Hot.Coverage;
      Expected<SearchEnd> End =
          searchNest(Runner, Options, Hot, Allowance, Reserve, Best, Log);
      if (!End)
        return End.takeError();
      if (*End == SearchEnd::OutOfTime)
        Result.Outcome = "out-of-time";
      Unobserved |= *End == SearchEnd::Unobserved;
      Tried |= !Log.Candidates.empty();
    }
    if (Unobserved && !Tried)
      return nothingToCompare(
          "the program's output is the same without its hot loops");
    return Error::success();
  }

  std::string patch() const {
    std::string Text;
    for (const auto &[Path, Edits] : Best.Edits) {
      std::string Old = Space.originalText(Path).value_or("");
      Text += unifiedDiff(*Space.relative(Path), Space.intoProject(Old),
                          Space.intoProject(applyEdits(Old, Edits).Text));
    }
    return Text;
  }

  /// The samples in the lines that the patch replaces, or in those it writes.
  uint64_t samplesInNests(const LineProfile &Profile, bool Patched) const {
    std::map<std::string, std::vector<LineRange>> Lines;
    for (auto [Hot, Log] : llvm::zip(Nests, Result.Nests))
      if (!Patched && llvm::any_of(Log.Candidates, [](auto &Each) {
            return Each.Verdict == "kept";
          }))
        Lines[Hot.Loop.Position.File].push_back(
            {Hot.Loop.Position.Line, Hot.Loop.LastLine});
    for (const auto &[Path, Edits] : Best.Edits)
      if (Patched)
        Lines[Path] =
            applyEdits(Space.originalText(Path).value_or(""), Edits).Written;
    return samplesWithin(Profile, Lines);
  }

  /// Code with no line of its own, such as a call to memset that stands for a
  /// loop, is missed; the figure is then too good, and only ever an aside.
  static uint64_t
  samplesWithin(const LineProfile &Profile,
                std::map<std::string, std::vector<LineRange>> &Lines) {
    uint64_t Samples = 0;
    for (const LineProfile::Place &Each : Profile.Places)
      if (llvm::any_of(Each.Chain, [&](const SourceFrame &Frame) {
            return llvm::any_of(Lines[Frame.File], [&](LineRange Range) {
              return Range.contains(Frame.Line);
            });
          }))
        Samples += Each.Samples;
    return Samples;
  }

  /// A fresh build and fresh runs, of a number fixed beforehand. Nothing was
  /// chosen by these, so their figure is the one to report.
  Error confirm() {
    Options.Progress("confirming the whole patch against the original");
    Expected<Build> Patched = Runner.Builds.build(Best.Edits);
    if (!Patched)
      return Patched.takeError();
    double RoundSeconds = Runner.originalSeconds() + Best.Seconds;
    unsigned Wanted = std::clamp<unsigned>(
        std::max(1.5 * Best.Rounds, ConfirmationSeconds / RoundSeconds),
        FewestRounds, MostRounds);
    Rounds Times(After + 1);
    std::vector<double> InNests[After + 1];
    std::string Problem;
    auto Time = [&](size_t Who) -> Expected<double> {
      RunOptions How;
      How.Sample = true;
      How.Check = Who == After && Times.count() == 0;
      Expected<RunResult> Run =
          Runner.run(Who == After ? *Patched : Runner.original(), How);
      if (!Run)
        return Run.takeError();
      if (Run->Verdict != RunResult::Good)
        Problem = Run->Problem;
      InNests[Who].push_back(samplesInNests(Run->Profile, Who == After));
      return Run->Seconds;
    };
    while (Problem.empty() && Times.count() < Wanted &&
           (Times.count() < 2 || Runner.secondsLeft() > 1.5 * RoundSeconds))
      if (Error Failed = Times.add(Time))
        return Failed;
    if (!Problem.empty()) {
      Best.Edits.clear();
      Result.Warnings.push_back("the patch was dropped in its confirmation: " +
                                Problem);
      return Error::success();
    }
    Result.Overall = pairedSpeedup(Times.of(Before), Times.of(After));
    Result.SecondsBefore = median(Times.of(Before));
    Result.SecondsAfter = median(Times.of(After));
    if (Result.Overall->Low <= 1 || Result.Overall->Ratio < SmallestGain)
      return Error::success();
    if (*llvm::min_element(InNests[Before]) >= FewestNestSamples &&
        *llvm::min_element(InNests[After]) >= FewestNestSamples)
      Result.InNests = pairedSpeedup(InNests[Before], InNests[After]);
    Result.Outcome = "faster";
    Result.Patch = patch();
    return Error::success();
  }

  const Workspace &Space;
  const OptimizeOptions &Options;
  Bench Runner;
  Optimization &Result;
  std::vector<HotNest> Nests;
  Incumbent Best;
};

} // namespace

static Error optimizeCopy(const OptimizeOptions &Options, double Deadline,
                          Optimization &Result) {
  Expected<Workspace> Space = Workspace::create(Options.Directory);
  if (!Space)
    return Space.takeError();
  Optimizer Search(*Space, Options, Deadline, Result);
  Error Failed = Search.run();
  Search.finish();
  if (!Failed || !Search.ranOutOfTime())
    return Failed;
  consumeError(std::move(Failed));
  Result.Outcome = "out-of-time";
  return Error::success();
}

Error optimize(const OptimizeOptions &Options, Optimization &Result) {
  deferInterrupts();
  double Start = monotonicSeconds();
  Result.BuildCommand = Options.BuildCommand;
  Result.Command = Options.Program;
  Error Failed = optimizeCopy(Options, Start + Options.BudgetSeconds, Result);
  if (Failed)
    Result.Outcome = interruptSignal() ? "interrupted" : "failed";
  Result.Seconds = monotonicSeconds() - Start;
  return Failed;
}

} // namespace loopsmith::assist

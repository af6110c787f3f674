#include "assist/optimize/search/Optimizer.h"

#include "analysis/Findings.h"
#include "assist/optimize/evaluate/BuiltLoops.h"
#include "assist/optimize/evaluate/Confirmation.h"
#include "assist/optimize/search/Changes.h"
#include "assist/optimize/search/NestSearch.h"
#include "assist/optimize/search/ValueProfile.h"
#include "support/Clocks.h"
#include "support/Interrupt.h"

#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist {

static Error nothingToCompare(const Twine &Because) {
  return failure(Because +
                 ", so there is no result to compare; have it print or write "
                 "its results, or give --check CMD");
}

namespace {

class Optimizer {
public:
  Optimizer(Workspace &Space, const OptimizeOptions &Options, double Deadline,
            Optimization &Result)
      : Space(Space), Options(Options), Runner(Space, Options, Deadline),
        Eval(Runner), Result(Result) {}

  /// The order of the work. Each step needs all before it.
  Error run() {
    if (Error Failed = measureOriginal())
      return Failed;
    Nests = findHotNests(Measured.Lines, Runner.Builds.commands(), Space,
                         Result.Warnings);
    if (Nests.empty())
      Result.Warnings.push_back(
          llvm::formatv("no loop of the project holds 3% of the {0} samples",
                        Measured.Lines.Samples));
    Work = makeAgenda(Runner, Measured.Run, Nests);
    if (Error Failed = searchHotNests())
      return Failed;
    if (!Options.Only.empty() && Nests.empty() && Work.Proposals.empty())
      Result.Warnings.emplace_back("nothing was tried, since no rule that "
                                   "--only names fired in this run");
    for (Proposal &Each : Work.Proposals) {
      Error Failed = tryProposal(Eval, Each);
      Result.Changes.push_back(Each.Log);
      if (Each.LackedTime)
        Result.Outcome = "out-of-time";
      if (Failed)
        return Failed;
    }
    if (Error Failed = confirm(Eval, Result, Confirmed))
      return Failed;
    IsComplete = true;
    return Error::success();
  }

  /// Records what is known, however run() ended.
  void finish() {
    if (const results::Reference *Known = Runner.reference()) {
      Result.ComparedLines = Known->comparedLines();
      Result.ComparedFiles = Known->comparedFiles();
      Result.VaryingLines = Known->varyingLines();
      Result.NoisyValues = Known->noisyValues();
    }
    Result.RefutesEarlier = Eval.HasRefuted;
    if (Eval.HasRefuted)
      Result.Warnings.emplace_back(
          "a change that the earlier search kept does not keep the results");
    llvm::append_range(Result.Warnings, Eval.Others.Warnings);
    if (Eval.Offer &&
        (Result.Patch.empty() || Eval.Offer->Gain.Ratio > Result.Overall->High))
      Result.Offer = Eval.Offer;
    if (!IsComplete && !Eval.History.empty())
      Result.UnconfirmedPatch = patchOf(Space, Eval.best().edits());
    auto Settle = [](TriedCandidate &Each, bool Holds) {
      if (Each.Verdict == "kept" && !Holds)
        Each.Verdict = "unconfirmed";
    };
    for (TriedNest &Nest : Result.Nests)
      for (TriedCandidate &Each : Nest.Candidates)
        Settle(Each, Result.Outcome == "faster");
    for (TriedChange &Each : Result.Changes)
      Settle(Each,
             Confirmed.count(Each.Solution + ": " + Each.Transformations));
  }

  bool ranOutOfTime() const {
    return Runner.secondsLeft() <= 0 && Result.SecondsBefore;
  }

private:
  Error measureOriginal() {
    // Probes and variants take some more runs.
    constexpr double RunsInDepth = 5, MostOfBudget = 0.1;
    if (Error Failed = Runner.learnOriginal(Measured))
      return Failed;
    if (Error Failed = Eval.start())
      return Failed;
    Options.Progress("profiling the original");
    if (Error Failed = Runner.profile(Runner.original(),
                                      RunsInDepth * Runner.originalSeconds() <
                                          MostOfBudget * Runner.secondsLeft(),
                                      Measured))
      return Failed;
    Error Unsaved = Options.SaveProfile(Measured.Run);
    Measured.Run.Raw.discard();
    if (Unsaved)
      return Unsaved;
    Result.SecondsBefore = Runner.originalSeconds();
    if (Error Failed = checkOutput())
      return Failed;
    if (Error Failed = askOtherCompiler(Runner, Measured.Run))
      return Failed;
    drawFindings(Measured.Run, *Options.Rules);
    return Error::success();
  }

  Error checkOutput() {
    constexpr unsigned EnoughDigits = 10;
    if (!Options.CheckCommand.empty())
      return Error::success();
    for (size_t Input = 0; Input < Options.Inputs.size(); ++Input)
      if (const results::Reference &Known = *Runner.reference(Input);
          !Known.comparedLines())
        return nothingToCompare(
            Known.varyingLines().empty()
                ? "the program prints nothing"
                : "all that the program prints changes from run to run");
    if (auto Digits = Runner.reference()->mostDigits();
        Digits && *Digits < EnoughDigits)
      Result.Warnings.push_back(llvm::formatv(
          "no result is printed with more than {0} significant digits, too few "
          "to show a small change; print more, or write the results to a file",
          *Digits));
    return Error::success();
  }

  /// The nests' share of the time follows what is expected of the rest.
  double allowanceForNests() const {
    constexpr double UsualSaving = 0.25, Least = 0.4;
    double Own = 0, Others = 0;
    for (const HotNest &Hot : Nests)
      Own += UsualSaving * Hot.Coverage;
    for (const Proposal &Each : Work.Proposals)
      if (Each.Log.Detail.empty())
        Others += 1 - 1 / Each.Log.Expected.value_or(1);
    return Eval.spareSeconds() * std::max(Own / (Own + Others), Least);
  }

  Error searchHotNests() {
    for (size_t Index = Nests.size(); Index-- > 0;)
      if (Work.Orders[Index].empty()) {
        Nests.erase(Nests.begin() + Index);
        Work.Orders.erase(Work.Orders.begin() + Index);
      }
    if (Nests.empty())
      return Error::success();
    Options.Progress("profiling the values that drive the hot loops");
    if (Error Failed = profileValues(Runner, Space, Nests))
      Result.Warnings.push_back(
          "no loop is specialized, since its values could not be profiled: " +
          toString(std::move(Failed)));
    if (Error Stopped = Runner.checkStop())
      return Stopped;
    for (const HotNest &Hot : Nests)
      Options.Progress(llvm::formatv("{0}:{1} in {2}, {3:P0} of the time",
                                     *Space.relative(Hot.Loop.Position.File),
                                     Hot.Loop.Position.Line, Hot.Loop.Function,
                                     Hot.Coverage));
    NestOutcome Found;
    Error Failed = searchNests(
        Eval, {Nests, Work.Orders, Measured.Plain, allowanceForNests()}, Found);
    Result.Nests = std::move(Found.Log);
    if (Found.RanOutOfTime)
      Result.Outcome = "out-of-time";
    if (Failed || Found.Unobserved.size() < Nests.size())
      return Failed;
    return nothingToCompare(
        "the program's output is the same without its hot loops");
  }

  const Workspace &Space;
  const OptimizeOptions &Options;
  Bench Runner;
  Evaluator Eval;
  Optimization &Result;
  Profiles Measured;
  std::vector<HotNest> Nests;
  Agenda Work;
  std::set<std::string> Confirmed;
  bool IsComplete = false;
};

} // namespace

static Error optimizeConfined(OptimizeOptions Options, double Deadline,
                              Optimization &Result) {
  confine::SandboxRequest Asked = {
      Options.Confined,
      Options.Launcher,
      {Options.BuildCommand, Options.CheckCommand}};
  for (const std::vector<std::string> &Words : Options.Inputs)
    llvm::append_range(Asked.Mentions, Words);
  llvm::append_range(Asked.Mentions, Options.OutputFiles);
  std::unique_ptr<Workspace> Space;
  if (Error Failed =
          Workspace::create(Asked, Options.Directory).moveInto(Space))
    return Failed;
  const confine::Sandbox &Box = Space->sandbox();
  Result.Confinement = confine::ConfinementNames[size_t(Box.kind())];
  if (!Box.whyNoOverlays().empty())
    Options.Progress("working on a copy under Landlock, since " +
                     Box.whyNoOverlays());
  // The results go to the real files.
  Options.SaveProfile = [&, Save = Options.SaveProfile](const Experiment &Run) {
    return Space->outside([&] { return Save(Run); });
  };
  Options.SaveLog = [&, Save = Options.SaveLog](StringRef Name,
                                                StringRef Text) {
    consumeError(Space->outside([&] {
      Save(Name, Text);
      return Error::success();
    }));
  };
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
  Result.Command = Options.Inputs[0];
  Error Failed =
      optimizeConfined(Options, Start + Options.BudgetSeconds, Result);
  if (Failed)
    Result.Outcome = interruptSignal() ? "interrupted" : "failed";
  Result.Seconds = monotonicSeconds() - Start;
  return Failed;
}

} // namespace loopsmith::assist

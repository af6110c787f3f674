#include "assist/optimize/evaluate/ThreadGain.h"

namespace loopsmith::assist {

/// By Amdahl's law, from the gains of the nests' serial forms.
static void project(ArrayRef<HotNest> Nests, ArrayRef<Change> Patch,
                    Optimization &Result) {
  std::deque<Candidate> Forms;
  Winners Serial;
  for (const Change &Each : Patch)
    for (auto [Nest, Own] : Each.Rewrites)
      if (const Candidate *Form = Own->startsThreads() ? Own->Serial : Own;
          Form && Form->Log.NestGain)
        Serial[Nest] = &Forms.emplace_back(*Form);
  Speedup Alone = projectGain(Nests, Serial), All = Result.Shares[0].Gain;
  Result.Threads.OnOneThread = Alone;
  Result.Threads.FromThreads = {All.Ratio / Alone.Ratio, All.Low / Alone.High,
                                All.High / Alone.Low, All.Pairs};
  Result.Threads.AreProjected = true;
}

Error splitGain(WholeRuns &Whole, ArrayRef<HotNest> Nests,
                ArrayRef<Change> Patch, Optimization &Result) {
  enum { OriginalAlone, PatchAlone, PatchOnThreads, Count };
  constexpr double EnoughSeconds = 5, Leeway = 1.5;
  Bench &Runner = Whole.Runner;
  Result.Threads.AreUsed = true;
  Result.Threads.NeedFlag = !llvm::all_of(Runner.Builds.commands(), usesOpenMp);
  Result.Threads.StackKilobytes = Runner.Builds.stackKilobytes();
  double Round = Count * Runner.costOf(Runner.originalSeconds()) *
                 (Runner.Builds.hasOpenMp() ? Runner.Threads : 1);
  Stage *Patched = nullptr;
  if (TriedCandidate Log; Runner.runsWhole() &&
                          Runner.secondsLeft() > FewestRounds * Leeway * Round)
    if (Error Failed = Whole.stageOf(Patch, Log).moveInto(Patched))
      return Failed;
  Rounds Times(Count);
  auto Time = [&](size_t Who) -> Expected<double> {
    Expected<RunResult> Run =
        Runner.run(Who == OriginalAlone ? Runner.original() : Patched->Built,
                   {false, false, false, 0, false, Who != PatchOnThreads});
    if (!Run)
      return Run.takeError();
    return Run->Seconds;
  };
  if (Patched)
    Runner.Options.Progress("timing the patch on one thread");
  for (unsigned Wanted = std::clamp<unsigned>(EnoughSeconds / Round,
                                              FewestRounds + 1, UsualRounds);
       Patched && Times.count() < Wanted &&
       Runner.secondsLeft() > Leeway * Round + 1;)
    if (Error Failed = Times.add(Time))
      return Failed;
  if (Times.count() < FewestRounds) {
    project(Nests, Patch, Result);
    return Error::success();
  }
  Result.Threads.OnOneThread =
      pairedSpeedup(Times.of(OriginalAlone), Times.of(PatchAlone));
  Result.Threads.FromThreads =
      pairedSpeedup(Times.of(PatchAlone), Times.of(PatchOnThreads));
  return Error::success();
}

} // namespace loopsmith::assist

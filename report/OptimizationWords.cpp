#include "report/OptimizationWords.h"

#include "report/Format.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

std::string nameOf(TriedCandidate::Kind Verdict) {
  return TriedCandidate::VerdictNames[Verdict];
}

std::string describeFate(TriedCandidate::Kind Verdict) {
  switch (Verdict) {
  case TriedCandidate::Kept:
    return "kept";
  case TriedCandidate::NoGain:
    return "no gain";
  case TriedCandidate::Inconclusive:
    return "inconclusive";
  case TriedCandidate::Outrun:
    return "another candidate was better";
  case TriedCandidate::WrongOutput:
    return "changed a result";
  case TriedCandidate::FailedRun:
    return "crashed or hung";
  case TriedCandidate::FailedBuild:
    return "did not compile";
  case TriedCandidate::Pruned:
    return "set aside";
  case TriedCandidate::LosesOnInput:
    return "slower on another input";
  case TriedCandidate::MovesRounding:
    return "may round differently";
  case TriedCandidate::NotTried:
    return "not tried";
  case TriedCandidate::Unconfirmed:
    return "unconfirmed";
  case TriedCandidate::Unfinished:
    break;
  }
  return "interrupted";
}

static std::string describeProjection(const Optimization &Result) {
  std::vector<std::string> Sources;
  if (Result.Projected)
    Sources.push_back(Result.PatchPace.empty()
                          ? "the nests' own gains and their shares of the run"
                          : "the program's time for " + Result.PatchPace);
  if (!Result.PaceCheck.empty())
    Sources.push_back("the settings' time for " + Result.PaceCheck);
  std::string Text = "Speedup: " + formatInterval(Result.Total) +
                     ", projected from " + llvm::join(Sources, ", and from ") +
                     ". ";
  if (Result.Overall)
    return Text +
           "Whole runs were too noisy to measure it: with the patch they "
           "gave " +
           formatInterval(Result.Overall) + ".";
  return Text + (Result.RanWhole
                     ? "Too few whole runs fit the budget to measure it."
                     : "No whole run fits the budget.");
}

std::string verdictOf(const Optimization &Result) {
  if (Result.Total && Result.IsProjected)
    return describeProjection(Result);
  if (Result.Total)
    return llvm::formatv(
        "Speedup: {0}, from {1} to {2}. Measured on the whole run: the range "
        "is the 95% interval of {3} runs with the change and {3} without.",
        formatInterval(Result.Total), formatSeconds(Result.SecondsBefore),
        formatSeconds(Result.SecondsWithSettings), Result.Total->Pairs);
  std::string Cause = "No change was measurably faster";
  if (Result.Outcome == Optimization::OutOfTime && Result.MissedHotCode)
    Cause = "Out of time: the run was stopped before it came to its hot loops";
  else if (Result.Outcome == Optimization::OutOfTime)
    Cause = "Out of time: after " + formatSeconds(Result.Seconds) +
            ", too little of the budget was left to try more and confirm it";
  else if (Result.Outcome == Optimization::Inconclusive)
    Cause =
        "Inconclusive: the timings are too noisy to show or rule out a gain";
  else if (Result.Outcome != Optimization::NoGain)
    Cause = "The search did not finish";
  else if (Result.Overall)
    Cause = "The gain did not hold in fresh runs, at " +
            formatInterval(Result.Overall);
  else if (llvm::any_of(Result.Nests, [](auto &Nest) {
             return llvm::any_of(Nest.Candidates, [](auto &Each) {
               return Each.Verdict == TriedCandidate::Unconfirmed ||
                      (Each.Verdict == TriedCandidate::WrongOutput &&
                       Each.NestGain && Each.NestGain->Low > 1 &&
                       !Each.MayOnlyRound);
             });
           }))
    Cause = "The best candidates did not hold in the last checks";
  else if (llvm::all_of(Result.Nests,
                        [](auto &Each) { return Each.Candidates.empty(); }) &&
           llvm::all_of(Result.Changes, [](auto &Each) {
             return Each.Verdict == TriedCandidate::NotTried;
           }))
    Cause = "There was no change to try";
  return Cause + ", so the patch is empty.";
}

std::string budgetOf(const Optimization &Result) {
  if (!Result.BudgetNeeded)
    return "";
  if (Result.MissedHotCode)
    return llvm::formatv("Try --budget {0:f0}, which sees more of the run.",
                         *Result.BudgetNeeded);
  return llvm::formatv(
      "--budget {0:f0} should settle the candidates that are {1}undecided.",
      *Result.BudgetNeeded, Result.Total ? "still " : "");
}

std::string inPlaceCheckOf(const Optimization &Result) {
  uint64_t Checks = 0, Bytes = 0;
  std::vector<std::string> Unchecked;
  bool HasRaced = false;
  for (const TriedNest &Nest : Result.Nests)
    for (const TriedCandidate &Each : Nest.Candidates) {
      HasRaced |= Each.NestGain.has_value();
      if (Each.Verdict != TriedCandidate::Kept)
        continue;
      Checks += Each.Checks;
      Bytes = std::max(Bytes, Each.ComparedBytes);
      if (!Each.Checks)
        Unchecked.push_back(llvm::formatv(
            " {0}:{1} was checked only by the program's output, since {2}.",
            Nest.File, Nest.Line, Nest.WhyUnchecked));
    }
  std::string Text;
  if (HasRaced)
    Text = Result.SawEnd ? "The loop nests were timed inside the running "
                           "program, throughout the run."
                         : "The loop nests were timed inside the running "
                           "program, in the first " +
                               formatSeconds(Result.SeenSeconds) +
                               " of the original's run.";
  if (Checks)
    Text += " The patched nests ran " + formatCount(Checks, "time") +
            " from the same state as the original, and all that they wrote was "
            "compared (up to " +
            formatBytes(Bytes) + ").";
  return StringRef(Text + llvm::join(Unchecked, "")).ltrim().str();
}

std::string resultsOf(const Optimization &Result) {
  if (Result.Deviation > 0)
    return llvm::formatv("Results moved within the tolerance, by a relative "
                         "difference of up to {0:e1}.",
                         Result.Deviation);
  if (Result.Settings.AbsoluteTolerance > 0)
    return "The results stayed within the tolerance.";
  if (!Result.RanWhole || !Result.WhyNoOutput.empty())
    return "The results were identical, in the memory that the loops write.";
  return Result.NoisyValues.empty()
             ? "The results were identical."
             : "The results were identical, apart from those that vary between "
               "runs of the original too.";
}

std::string differencesOf(const Optimization &Result) {
  if (!Result.Total || Result.Fastest.Changes.empty())
    return "";
  const Speedup &Whole = Result.Shares[0].Gain;
  constexpr double Visible = 0.03;
  double Coverage = 0, Sampled = 0;
  bool IsDiluted = false;
  for (const PatchChange &Each : Result.Fastest.Changes) {
    Coverage += Each.Coverage;
    for (const TriedNest &Nest : Result.Nests)
      if (Nest.File == Each.File && Nest.Line == Each.Line)
        Sampled += Nest.Coverage;
    IsDiluted |= Each.IsGainOfNest && Each.Gain->Ratio > Whole.High;
  }
  std::vector<std::string> Sentences;
  if (IsDiluted)
    Sentences.push_back(llvm::formatv(
        "A nest alone can gain more than the whole run, since the patched "
        "nests took {0} of the elapsed time and the rest is as before.",
        formatPercent(std::min(Coverage, 1.0), Coverage > 0.9)));
  if (IsDiluted && Sampled > Coverage + Visible)
    Sentences.emplace_back("The share beside each nest is larger, since it "
                           "comes from samples of another run.");
  // Samples add up over threads.
  if (Result.InNests && !Result.Threads.AreUsed)
    Sentences.push_back(
        "The rewritten loops alone: " + formatInterval(Result.InNests) +
        ", by their samples in whole runs. This leaves out the functions that "
        "the loops call, while each nest's own speedup includes them.");
  if (const std::optional<Speedup> &Hoped = Result.Projected;
      Hoped && !Result.Shares[0].IsProjected &&
      (Hoped->Low > Whole.High || Hoped->High < Whole.Low))
    Sentences.push_back(
        "From the nests' gains, " + formatInterval(Hoped) +
        " was expected. They were timed beside other versions, which changes "
        "inlining and what is in the cache; the whole run is the figure to "
        "trust.");
  return llvm::join(Sentences, " ");
}

std::string smallestOf(const Optimization &Result) {
  if (Result.Smallest.Patch.empty())
    return "";
  return llvm::formatv(
      "A shorter patch of {0} passed the same checks. Projected from its "
      "nests' gains, it has {1} of this one's speed.",
      formatCount(Result.Smallest.Lines, "line"),
      formatPercent(std::min(Result.SpeedOfSmallest, 1.0), 0));
}

std::vector<std::string> leftOutOf(const Optimization &Result, size_t Most) {
  if (!Result.WhyNoOutput.empty() || !Result.RanWhole)
    return {};
  std::vector<std::string> Lines = ArrayRef(Result.LeftOut).take_front(Most);
  if (Result.LeftOut.size() > Most)
    Lines.push_back(
        llvm::formatv("and {0} more", Result.LeftOut.size() - Most));
  return Lines;
}

std::string offerOf(const Optimization &Result) {
  if (!Result.Offer)
    return "";
  const RoundingOffer &Offer = *Result.Offer;
  std::string Options = llvm::formatv("--tolerance {0:e0}", Offer.Tolerance);
  if (!Offer.Tolerance)
    Options = "--tolerance 0";
  if (Offer.AbsoluteTolerance)
    Options +=
        llvm::formatv(" --absolute-tolerance {0:e0}", Offer.AbsoluteTolerance);
  return llvm::formatv(
      "Not kept, because it {3} results: another patch gives {0}, but the "
      "compiler then fuses other multiplications and additions. {1} With "
      "-ffp-contract=off on both sides, the results are identical. {2} would "
      "accept it.",
      formatInterval(Offer.Gain),
      Offer.Example.empty()
          ? "The output of these runs does not show that."
          : llvm::formatv("Results move by a relative difference of up to "
                          "{0:e1}; for example, "
                          "{1}.",
                          Offer.Deviation, Offer.Example)
                .str(),
      Options, Offer.Example.empty() ? "may change" : "changes");
}

bool hasSettings(const Optimization &Result) {
  return !Result.Shares.empty() && Result.Shares.back().Name != "patch";
}

std::string checkOf(const Optimization &Result) {
  if (!Result.RanWhole)
    return "The program's output was not compared, since a whole run takes "
           "over " +
           formatSeconds(Result.SecondsBefore) + "." +
           (Result.PaceCheck.empty()
                ? ""
                : " The settings were checked by all that the last of " +
                      Result.PaceCheck + " wrote.");
  if (!Result.WhyNoOutput.empty())
    return "No output could be compared, since " + Result.WhyNoOutput + ".";
  std::string Text = "Compared with the original's output: " +
                     formatCount(Result.ComparedLines, "line");
  constexpr size_t MostNamed = 6;
  ArrayRef<std::string> Files = Result.ComparedFiles;
  if (!Files.empty())
    Text += ", with " + llvm::join(Files.take_front(MostNamed), ", ");
  if (Files.size() > MostNamed)
    Text += " and " + formatCount(Files.size() - MostNamed, "more file");
  Text += ".";
  if (!Result.NoisyValues.empty())
    Text += " Results that vary between runs of the original had to stay "
            "within that variation; the report lists them.";
  if (!Result.VaryingLines.empty())
    Text +=
        " These parts were left out, since they look like timings or dates:";
  return Text;
}

std::string placeOf(const TriedNest &Nest) {
  return llvm::formatv("{0}:{1} in {2}, {3} of the time", Nest.File, Nest.Line,
                       Nest.Function, formatPercent(Nest.Coverage, 0));
}

} // namespace loopsmith

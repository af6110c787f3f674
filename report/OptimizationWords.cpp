#include "report/OptimizationWords.h"

#include "report/Format.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith {

std::string verdictOf(const Optimization &Result) {
  if (Result.Total)
    return llvm::formatv(
        "Speedup: {0}, from {1} to {2}. Measured on the whole run, with the "
        "95% interval of {3} fresh pairs.",
        formatInterval(Result.Total), formatSeconds(Result.SecondsBefore),
        formatSeconds(Result.SecondsWithSettings), Result.Total->Pairs);
  std::string Cause = "No change was measurably faster";
  if (Result.Overall)
    Cause = "The gain did not hold in fresh runs, at " +
            formatInterval(Result.Overall);
  else if (Result.Outcome == "out-of-time")
    Cause = "After " + formatSeconds(Result.Seconds) +
            ", too little of the budget was left to try more and confirm it";
  else if (Result.Outcome == "no-gain" &&
           llvm::all_of(Result.Nests,
                        [](auto &Each) { return Each.Candidates.empty(); }) &&
           llvm::all_of(Result.Changes,
                        [](auto &Each) { return Each.Verdict == "not-tried"; }))
    Cause = "There was no change to try";
  else if (Result.Outcome != "no-gain")
    Cause = "The search did not finish";
  return Cause + ", so the patch is empty.";
}

std::string roundingOf(const Optimization &Result) {
  if (Result.Deviation > 0)
    return llvm::formatv("Results moved within the tolerance, by a share of up "
                         "to {0:e1}.",
                         Result.Deviation);
  return "";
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
          : llvm::formatv("Results move by a share of up to {0:e1}; for one, "
                          "{1}.",
                          Offer.Deviation, Offer.Example)
                .str(),
      Options, Offer.Example.empty() ? "may change" : "changes");
}

bool hasSettings(const Optimization &Result) {
  return !Result.Shares.empty() && Result.Shares.back().Name != "patch";
}

std::string checkOf(const Optimization &Result) {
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
    Text += " Results that vary between runs of the original were held to "
            "their own spread; the report lists them.";
  if (!Result.VaryingLines.empty())
    Text += " Left out, as timings, dates and the like:";
  return Text;
}

std::string placeOf(const TriedNest &Nest) {
  return llvm::formatv("{0}:{1} in {2}, {3} of the time", Nest.File, Nest.Line,
                       Nest.Function, formatPercent(Nest.Coverage, 0));
}

} // namespace loopsmith

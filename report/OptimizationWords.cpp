#include "report/OptimizationWords.h"

#include "report/Format.h"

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
  if (!Result.MovedLine.empty())
    return "The patch changes printed digits, because the compiler fuses other "
           "multiplications and additions: " +
           Result.MovedLine +
           ". With -ffp-contract=off on both "
           "sides, the outputs are identical. To rule this out, give "
           "--tolerance 0.";
  if (Result.Deviation > 0)
    return llvm::formatv("Results moved within the tolerance, by a share of up "
                         "to {0:e1}.",
                         Result.Deviation);
  return "";
}

bool hasSettings(const Optimization &Result) {
  return !Result.Shares.empty() && Result.Shares.back().Name != "patch";
}

std::string checkOf(const Optimization &Result) {
  std::string Text = "Compared with the original's output: " +
                     formatCount(Result.ComparedLines, "line") + ".";
  if (!Result.VaryingLines.empty())
    Text += " Left out, because they differ between runs of the original:";
  return Text;
}

std::string placeOf(const TriedNest &Nest) {
  return llvm::formatv("{0}:{1} in {2}, {3} of the time", Nest.File, Nest.Line,
                       Nest.Function, formatPercent(Nest.Coverage, 0));
}

} // namespace loopsmith
